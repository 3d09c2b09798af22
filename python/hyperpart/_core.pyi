from collections.abc import Callable, Iterable

from hyperpart._runtime.arguments import Array

version: str
compiler: str

def openmp_threads() -> int: ...
def openmp_cores() -> int: ...
def active_isa() -> str: ...
def supported_isas() -> list[str]: ...
def select_isa(name: str, /) -> None: ...

class Context:
    def __init__(
        self,
        threads: int,
        free_bytes: Callable[[], float],
        progress: Callable[[float], None] | None,
        /,
    ) -> None: ...
    @property
    def threads(self) -> int: ...
    def require(self, size: float, what: str, /) -> None: ...

class Edges:
    def __init__(
        self,
        context: Context,
        nodes: int,
        pins: Array,
        order: int,
        offsets: Array,
        weights: Array,
        values: Array,
        /,
    ) -> None: ...
    @property
    def nodes(self) -> int: ...
    @property
    def count(self) -> int: ...
    @property
    def order(self) -> int: ...
    @property
    def pins(self) -> Array: ...
    @property
    def offsets(self) -> Array: ...
    @property
    def weights(self) -> Array: ...
    @property
    def values(self) -> Array: ...
    def with_values(self, context: Context, values: Array, /) -> Edges: ...
    def with_weights(self, context: Context, weights: Array, /) -> Edges: ...
    def select(self, context: Context, place: Array, /) -> Edges: ...
    def components(self, context: Context, /) -> Array: ...
    def degrees(self, context: Context, /) -> Array: ...

def index_nodes(context: Context, ids: Array, /) -> tuple[Array, Array]: ...
def embedding(
    context: Context, vectors: Array, k: int, constant: float, unit: bool, /
) -> Array: ...
def kmeans(
    context: Context, points: Array, sample: Array, k: int, starts: int, passes: int, seed: int, /
) -> Array: ...

class Faces:
    def __init__(
        self, context: Context, edges: Edges, by_size: Array, hash_bits: int, /
    ) -> None: ...
    @property
    def shared(self) -> Edges: ...
    @property
    def distinct(self) -> int: ...

def gram_by_pairs(context: Context, faces: Faces, scale: float, diagonal: Array, /) -> Array: ...
def gram_by_panels(context: Context, faces: Faces, scale: float, diagonal: Array, /) -> Array: ...
def sparse_gram(
    context: Context, faces: Faces, scale: float, diagonal: Array, /
) -> tuple[Array, Array, Array]: ...
def compress(context: Context, dense: Array, n: int, /) -> tuple[Array, Array, Array]: ...
def cooccurrence_by_counts(
    context: Context, edges: Edges, scale: float, diagonal: Array, /
) -> Array: ...
def cooccurrence_by_bits(context: Context, edges: Edges, scale: float, /) -> Array: ...

class Affinity:
    def __init__(self, context: Context, groups: Edges, /) -> None: ...
    def product(self, context: Context, x: Array, /) -> Array: ...

inverse_alphas: Array

class Walk:
    def __init__(self, context: Context, groups: Edges, merge: bool, /) -> None: ...
    @property
    def merged(self) -> bool: ...
    @property
    def degrees(self) -> Array: ...

class Block:
    def __init__(
        self, context: Context, walk: Walk, tau: float, width: int, seed: int, /
    ) -> None: ...
    @property
    def vectors(self) -> Array: ...
    def filter(
        self, context: Context, low: float, high: float, steps: int, sign: int, /
    ) -> tuple[Array, Array]: ...

def spread_labels(
    context: Context, walk: Walk, known: Array, k: int, damping: float, steps: int, /
) -> Array: ...
def links_inside(context: Context, edges: Edges, labels: Array, /) -> Array: ...
def commonest_labels(context: Context, pins: Array, offsets: Array, labels: Array, /) -> Array: ...
def without_neighbour_in_cluster(
    context: Context, edges: Edges, labels: Array, asked: Array, /
) -> Array: ...
def count_combinations(
    context: Context, edges: Edges, labels: Array, k: int, largest: int, /
) -> Array: ...

class Urn:
    def __init__(self, context: Context, edges: Edges, components: Array, /) -> None: ...
    @property
    def degrees(self) -> Array: ...
    @property
    def component_sizes(self) -> Array: ...
    @property
    def component_volumes(self) -> Array: ...
    def prior(self, context: Context, labels: Array, k: int, /) -> Array: ...
    def scores(self, context: Context, labels: Array, k: int, /) -> Array: ...
    def refine(
        self,
        context: Context,
        walk: Walk,
        worth: float,
        labels: Array,
        k: int,
        sweeps: int,
        seed: int,
        held: Array,
        with_confidence: bool,
        /,
    ) -> tuple[Array, Array]: ...
    def conditionals(
        self, context: Context, walk: Walk, worth: float, labels: Array, k: int, listed: bool, /
    ) -> tuple[Array, Array]: ...

class Beliefs:
    def __init__(
        self,
        context: Context,
        edges: Edges,
        worth: float,
        k: int,
        candidates: Array,
        start: Array,
        /,
    ) -> None: ...
    @property
    def marginals(self) -> Array: ...
    def update_by_copies(
        self, context: Context, shares: Array, latents: Array, /
    ) -> tuple[Array, float]: ...
    def update_by_tables(
        self, context: Context, odds: Array, largest: int, /
    ) -> tuple[Array, float]: ...
    def update_nodes(self, context: Context, priors: Array, reaction: Array, /) -> Array: ...

class Graph:
    def __init__(
        self, context: Context, edges: Edges, groups: Array, reach: int, seed: int, /
    ) -> None: ...
    @property
    def size(self) -> int: ...
    def inside_and_volumes(self) -> Array: ...
    def contract(self, context: Context, labels: Array, k: int, /) -> Graph: ...
    def move_nodes(
        self,
        context: Context,
        labels: Array,
        resolution: float,
        cap: float,
        fewest: int,
        rounds: int,
        seed: int,
        /,
    ) -> Array: ...
    def merge_order(
        self, context: Context, linkage: str, cost: float, cap: float, each: int, fewest: int, /
    ) -> tuple[Array, Array]: ...

max_order: int

def draw_sets(
    context: Context,
    order: int,
    low: Array,
    high: Array,
    probability: Array,
    draws: Array,
    seed: int,
    /,
) -> Array: ...
def best_overlap(context: Context, rows: Array, columns: Array, ignored: int, /) -> int: ...

max_patch: int

def flat_affinities(context: Context, points: Array, faces: Array, rank: int, /) -> Array: ...
def complete_faces(
    context: Context,
    source: Array,
    target: Array,
    patches: Array,
    near: Array,
    sides: int,
    keep: int,
    noise: float,
    stretch: float,
    max_stretch: float,
    odds: Array,
    low: float,
    cell: float,
    /,
) -> tuple[Array, Array]: ...
def share_points(
    context: Context, points: Array, whiteners: Array, costs: Array, /
) -> tuple[Array, Array]: ...
def scan_rows(
    context: Context,
    text: bytes,
    begin: int,
    separator: str,
    hashtags: bool,
    skip: int,
    limit: int,
    /,
) -> list[tuple[int, int, list[str]]]: ...
def read_table(
    context: Context,
    text: bytes,
    begin: int,
    separator: str,
    hashtags: bool,
    roles: str,
    weight_last: bool,
    /,
) -> tuple[Array, int | Array, Array | None, list[str], int, int]: ...
def write_rows(
    context: Context,
    edges: Edges,
    names: Iterable[object],
    separator: str,
    weights: str,
    sink: Callable[[bytes], object],
    /,
) -> None: ...
def index_letters(
    context: Context, letters: Array, starts: Array, /
) -> tuple[list[str], Array]: ...
def index_strings(
    context: Context, batches: Iterable[list[object]], count: int, blanks: bool, /
) -> tuple[list[str], Array] | None: ...
def group_pins(
    context: Context, pins: Array, edge_of: Array, count: int, /
) -> tuple[Array, Array]: ...
def line_at(context: Context, text: bytes, position: int, /) -> int: ...
