"""A whole prediction in one call, for the threads and helper processes that take the larger requests."""

from dataclasses import dataclass
from functools import cache

from propense.features.catalog import Pointer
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

    is_json: bool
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
    question = read_question(version, stored_policy, body, wish.is_json, wish.options, settings)
    answer = version.answer(question.rows, question.selector, question.excluded)
    reply = write_reply(version, question, answer, wish.reply_format)
    return Reply(reply, question.warnings, count_usage(version, question.rows, answer))


def predict_in_helper(store: Store, pointer: Pointer, body: bytes, wish: Wish) -> Reply:
    return predict(cached_versions(store).get(pointer.version_id), pointer.policy, body, wish, store.settings)


@cache
def cached_versions(store: Store) -> VersionCache:
    return VersionCache(store)
