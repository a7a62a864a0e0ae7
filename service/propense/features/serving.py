"""A version in memory: the one path from rows to scores and selections, for every interface."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import ValidationError
from sqlalchemy.orm import Session

from propense.decisions.policies import Selection, Selector
from propense.errors import UnavailableError
from propense.features.refs import find_version, version_by_id
from propense.learning.drift import Tally
from propense.learning.model import Model
from propense.learning.predictor import Predictor
from propense.schemas.arrays import Indices, Mask, Rows, Scores
from propense.schemas.base import refusal
from propense.schemas.model import ModelSpec
from propense.schemas.policies import POLICY, Policy
from propense.schemas.versions import Reference
from propense.storage.parts import read_array, read_document
from propense.storage.records import VersionRecord
from propense.storage.store import Store
from propense.tables.records import RecordReader, keyed_struct

MAX_SELECTORS = 64
MAX_CACHED_POLICY_BYTES = 4096
RETRY_FAILED_LOAD_SECONDS = 1.0


@dataclass(slots=True)
class Answer:
    scores: Scores
    selection: Selection | None
    """None for a single numeric target."""

    def take(self, rows: slice | Indices) -> "Answer":
        whole = self.selection
        part = None if whole is None else Selection(whole.order[rows], whole.counts[rows], whole.width)
        return Answer(self.scores[rows], part)

    @staticmethod
    def join(parts: Sequence["Answer"]) -> "Answer":
        """The parts must be ranked to one depth."""
        scores = np.concatenate([part.scores for part in parts])
        selections = [part.selection for part in parts if part.selection]
        if not selections:
            return Answer(scores, None)
        order = np.concatenate([each.order for each in selections])
        return Answer(
            scores, Selection(order, np.concatenate([each.counts for each in selections]), scores.shape[1])
        )


class LoadedVersion:
    """Immutable but for its memos, so threads may share it. The stored policy can change, and is not here."""

    def __init__(self, record: VersionRecord, model: Model, reference: Reference) -> None:
        self.id, self.name, self.number = record.id, record.model, record.number
        self.signature = model.spec.signature
        self.outputs = self.signature.outputs
        self.output_names = np.array(self.outputs.names, object)
        self.reference = reference
        self.parameters = model.weights.size
        self.predictor = Predictor(model)
        self._selectors: dict[bytes, Selector | None] = {}

    @cached_property
    def record_reader(self) -> RecordReader:
        return RecordReader(self.signature)

    @cached_property
    def named_scores(self) -> Callable[..., object]:
        """Makes a JSON object of one row's scores."""
        names = self.outputs.names
        struct = keyed_struct([(f"score{place}", float) for place in range(len(names))], names)
        return struct or (lambda *scores: dict(zip(names, scores, strict=True)))

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.reference.drift)

    @cached_property
    def size(self) -> int:
        """A rough count of the bytes that it holds once it has served."""
        levels = sum(len(column.levels) for column in self.signature.inputs)
        return 200_000 + 12 * self.parameters + 8000 * len(self.signature.inputs) + 200 * levels

    def selector(self, policy: Policy) -> Selector | None:
        return Selector(policy, self.outputs) if self.outputs.are_selectable else None

    def selector_from_json(self, policy: bytes) -> Selector | None:
        """Clients send the same few policies each time, and checking one costs more than applying it."""
        known = self._selectors
        if policy in known:
            return known[policy]
        try:
            selector = self.selector(POLICY.validate_json(policy))
        except ValidationError as error:
            raise refusal(error.errors(), "policy") from None
        if len(known) >= MAX_SELECTORS:
            self._selectors = {}
        if len(policy) <= MAX_CACHED_POLICY_BYTES:
            self._selectors[policy] = selector
        return selector

    def answer(self, rows: Rows, selector: Selector | None, excluded: Mask | None = None) -> Answer:
        scores = self.predictor.score(rows)
        return Answer(scores, selector.select(scores, excluded) if selector else None)


def read_model(session: Session, record: VersionRecord) -> Model:
    return Model(read_document(session, record, "spec", ModelSpec), read_array(session, record, "weights"))


def read_version(session: Session, record: VersionRecord) -> LoadedVersion:
    reference = read_document(session, record, "reference", Reference)
    return LoadedVersion(record, read_model(session, record), reference)


def load_by_id(store: Store, version_id: str | None) -> LoadedVersion:
    with store.database.reading() as session:
        return read_version(session, version_by_id(session, version_id))


def load_by_ref(store: Store, ref: str) -> tuple[LoadedVersion, Policy]:
    """The version and its stored policy, as the database has them now."""
    with store.database.reading() as session:
        record = find_version(session, ref)
        return read_version(session, record), POLICY.validate_python(record.policy)


class VersionCache:
    """The most recently used versions, by an id that is never reused."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._versions: dict[str, LoadedVersion] = {}
        self._used_at: dict[str, float] = {}
        self._failure: tuple[str, float, str] | None = None
        self._loading = threading.Lock()

    def peek(self, version_id: str) -> LoadedVersion | None:
        """Never waits."""
        if version := self._versions.get(version_id):
            self._used_at[version_id] = time.monotonic()
        return version

    def get(self, version_id: str) -> LoadedVersion:
        with self._loading:
            return self.peek(version_id) or self._load(version_id)

    def _load(self, version_id: str) -> LoadedVersion:
        if self._failure and self._failure[0] == version_id and time.monotonic() < self._failure[1]:
            raise UnavailableError(self._failure[2])
        try:
            version = load_by_id(self._store, version_id)
        except UnavailableError as error:
            self._failure = (version_id, time.monotonic() + RETRY_FAILED_LOAD_SECONDS, error.message)
            raise
        room = self._store.settings.cache_bytes - version.size
        kept = {version_id: version}
        for other in sorted(self._versions.values(), key=lambda each: -self._used_at.get(each.id, 0)):
            room -= other.size
            # A few always stay, so that two large models in use do not evict each other in turn.
            if room >= 0 or len(kept) < 3:
                kept[other.id] = other
        self._used_at = {key: self._used_at.get(key, time.monotonic()) for key in kept}
        self._versions = kept
        return version
