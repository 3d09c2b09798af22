// Integer ids to positions: through a table where their range is compact, else a hash set.
#include "hypergraph/edges.hpp"
#include "runtime/counters.hpp"
#include "runtime/random.hpp"
#include "runtime/sort.hpp"

namespace hyperpart {
namespace {

constexpr Offset kScan = 8 * kGrain;
constexpr const char* kTooMany = "a hypergraph can have at most 2,147,483,647 nodes";

template <class Id, class Place>
Buffer<Index> look_up(const Context& context, std::span<const Id> ids, const Place& place) {
  Buffer<Index> pins(context, ids.size(), "the hypergraph");
  vector_for(context, ids.size(), kScan, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) pins[i] = place(i);
  });
  return pins;
}

template <class Id>
IndexedNodes index_compact(const Context& context, std::span<const Id> ids, Id low, Offset range) {
  const Counters<char8_t> marks(context, range, 2 * ids.size());  // a char would alias the ids
  const Buffer<char8_t>& seen = marks.copies[0];
  Offset found = 0;
  // Usually every id turns up early, and the rest need no look.
  for (Offset done = 0; done < std::ssize(ids) && found < range;) {
    const auto batch = ids.subspan(done, std::min(std::ssize(ids) - done, done + 4 * range));
    parallel_for(context, batch.size(), kScan, [&](Chunk c) {
      char8_t* own = marks.of(c);
      for (const Offset first = low; Offset id : batch.subspan(c.begin, c.end - c.begin))
        __atomic_store_n(own + (id - first), 1, __ATOMIC_RELAXED);
    });
    done += batch.size();
    found = chunk_starts(context, range, kScan, [&](Chunk c) {
              const std::span all(&seen[c.begin], c.end - c.begin);
              for (const auto& copy : std::span(marks.copies).subspan(1))
                std::transform(all.begin(), all.end(), &copy[c.begin], all.begin(), std::bit_or{});
              return std::ranges::count(all, 1);
            }).back();
  }
  expect(found <= kMaxNodes, kTooMany);
  IndexedNodes result{Buffer<std::int64_t>(context, found), {}};
  Buffer<Index> place(context, range);
  for (Offset id = 0, next = 0; id < range; ++id) {
    place[id] = Index(next);
    if (seen[id]) result.nodes[next++] = low + id;
  }
  if (found < range) {
    result.pins = look_up(context, ids, [&, low](Offset i) { return place[Offset(ids[i]) - low]; });
  } else if (low != 0 || sizeof(Id) != sizeof(Index)) {
    result.pins = look_up(context, ids, [ids, low](Offset i) { return Index(ids[i] - low); });
  }
  return result;
}

// An open-addressed set that threads fill together. The lowest id marks empty slots.
template <class Id>
IndexedNodes index_scattered(const Context& context, std::span<const Id> ids, Id low) {
  constexpr Offset kChunk = 4096;
  const std::uint64_t salt = mix(std::uint64_t(low));
  Buffer<Id> slots;
  std::atomic<Offset> found;
  const auto first_slot = [&](Id id) -> Offset { return mix(id + salt) & (slots.size() - 1); };
  const auto ahead = [&](Offset i) {
    return first_slot(ids[std::min<Offset>(i + 16, std::ssize(ids) - 1)]);
  };
  const auto probe = [&](Id id) {
    Offset slot = first_slot(id);
    for (Id held; (held = __atomic_load_n(&slots[slot], __ATOMIC_RELAXED)) != id && held != low;) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    return slot;
  };
  // At half full, start again with more room; chunks under way cannot fill the other half.
  for (Offset size = std::bit_ceil(std::uint64_t(4 * kChunk * context.threads()));; size *= 4) {
    slots = Buffer<Id>::filled(context, size, low);
    found = 0;
    parallel_for(context, ids.size(), kChunk, [&](Chunk c) {
      if (found > size / 2) return;
      Offset added = 0;
      for (Offset i = c.begin; i < c.end; ++i) {
        __builtin_prefetch(&slots[ahead(i)]);
        for (Id* slot; __atomic_load_n(slot = &slots[probe(ids[i])], __ATOMIC_RELAXED) != ids[i];) {
          added += __sync_bool_compare_and_swap(slot, low, ids[i]);
        }
      }
      found += added;
    });
    if (found <= size / 2) break;
  }
  expect(found < kMaxNodes, kTooMany);
  IndexedNodes result{Buffer<std::int64_t>(context, found + 1), {}};
  const auto offset_ids = sort_records<std::uint64_t>(
      context, slots.size(), found, 0, 64,
      [&](Offset begin, Offset end, auto sink) {
        for (Offset s = begin; s < end; ++s) {
          if (slots[s] != low) sink(std::uint64_t(slots[s]) - std::uint64_t(low));
        }
      },
      [](Offset, auto) {});
  const auto place = Buffer<Index>::filled(context, slots.size(), 0);  // the lowest id finds a 0
  result.nodes[0] = low;
  parallel_for(context, found, kGrain, [&](Chunk c) {
    for (Offset i = c.begin; i < c.end; ++i) {
      result.nodes[i + 1] = Id(offset_ids.records[i] + std::uint64_t(low));
      place[probe(Id(result.nodes[i + 1]))] = Index(i + 1);
    }
  });
  result.pins = look_up(context, ids, [&](Offset i) {
    __builtin_prefetch(&slots[ahead(i)]);
    __builtin_prefetch(&place[ahead(i)]);
    return place[probe(ids[i])];
  });
  return result;
}

}  // namespace

template <class Id>
IndexedNodes index_nodes(const Context& context, std::span<const Id> ids) {
  if (ids.empty()) return {};
  std::vector<Id> lows(chunk_count(ids.size(), kScan)), highs(lows.size());
  vector_for(context, ids.size(), kScan, [&](Chunk c) {
    Id low = ids[c.begin], high = low;
    for (Offset i = c.begin; i < c.end; ++i)
      low = std::min(low, ids[i]), high = std::max(high, ids[i]);
    lows[c.index] = low;
    highs[c.index] = high;
  });
  const Id low = *std::min_element(lows.begin(), lows.end());
  const Id high = *std::max_element(highs.begin(), highs.end());
  const std::uint64_t span = std::uint64_t(high) - std::uint64_t(low);
  if (span < 2 * ids.size() + 1024) return index_compact(context, ids, low, span + 1);
  return index_scattered(context, ids, low);
}

template IndexedNodes index_nodes(const Context&, std::span<const std::int32_t>);
template IndexedNodes index_nodes(const Context&, std::span<const std::int64_t>);

}  // namespace hyperpart
