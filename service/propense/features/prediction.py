"""A whole prediction in one call, for the threads and helper processes that take the larger requests."""

from dataclasses import dataclass, replace
from functools import cache

from propense.features.catalog import Pointer
from propense.features.parcels import Parcel
from propense.features.questions import read_question
from propense.features.replies import ReplyFormat, write_reply
from propense.features.serving import LoadedVersion, VersionCache
from propense.features.traffic import Usage, count_usage
from propense.schemas.predictions import PredictOptions
from propense.settings import Settings
from propense.storage.store import Store


@dataclass(frozen=True, slots=True)
class Wish:
    """All of a request but its body."""

    sent_as: ReplyFormat | None
    options: PredictOptions
    reply_format: ReplyFormat


@dataclass(frozen=True, slots=True)
class Reply:
    body: bytes
    warnings: list[str]
    usage: Usage


def predict(
    version: LoadedVersion, stored_policy: bytes, body: bytes, wish: Wish, settings: Settings
) -> Reply:
    question = read_question(
        version, stored_policy, body, is_json(wish.sent_as, body), wish.options, settings
    )
    answer = version.answer(question.rows, question.selector, question.excluded)
    reply = write_reply(version, question, answer, wish.reply_format)
    return Reply(reply, question.warnings, count_usage(version, question.rows, answer))


def predict_in_helper(store: Store, parcel: Parcel, pointer: Pointer, wish: Wish) -> Reply:
    """The reply's body takes the request's place in the parcel."""
    version = cached_versions(store).get(pointer.version_id)
    reply = predict(version, pointer.policy, parcel.read(), wish, store.settings)
    parcel.replace(reply.body)
    return replace(reply, body=b"")


def is_json(sent_as: ReplyFormat | None, body: bytes) -> bool:
    return sent_as == "json" or (sent_as is None and body[:64].lstrip().startswith(b"{"))


@cache
def cached_versions(store: Store) -> VersionCache:
    return VersionCache(store)
