// String ids to positions, without an object for each occurrence.
#pragma once

#include <string_view>

#include "hypergraph/edges.hpp"
#include "runtime/random.hpp"
#include "runtime/sort.hpp"

namespace hyperpart {

// Strings end to end: number i runs from starts[i] to starts[i + 1].
struct Names {
  std::string letters;
  std::vector<Offset> starts{0};

  Offset size() const { return std::ssize(starts) - 1; }
  std::string_view operator[](Offset i) const {
    return {letters.data() + starts[i], std::size_t(starts[i + 1] - starts[i])};
  }
};

// Numbers names by first appearance. Look-ups go in batches, so that their cache misses overlap.
class NameIndex {
 public:
  NameIndex(const Context& context, Index* out) : context_(context), out_(out) { resize(1 << 10); }

  void add(std::string_view name) {
    batch_.letters += name;
    batch_.starts.push_back(std::ssize(batch_.letters));
    if (batch_.size() == kBatch) flush();
  }

  // Sorts the names, and renumbers `ids` to match. Byte order is UTF-8's code point order.
  Names finish(const Buffer<Index>& ids) {
    flush();
    const Offset count = names_.size();
    const Buffer<Keyed> order = in_order();
    Names sorted{std::string(names_.letters.size(), 0), std::vector<Offset>(count + 1)};
    const Buffer<Index> rank(context_, count);
    const auto starts = chunk_starts(context_, count, kGrain, [&](Chunk c) {
      Offset letters = 0;
      for (Offset i = c.begin; i < c.end; ++i) letters += names_[order[i].item].size();
      return letters;
    });
    parallel_for(context_, count, kGrain, [&](Chunk c) {
      for (Offset i = c.begin, at = starts[c.index]; i < c.end; ++i) {
        rank[order[i].item] = Index(i);
        sorted.starts[i + 1] = at +=
            names_[order[i].item].copy(&sorted.letters[at], std::string::npos);
      }
    });
    parallel_for(context_, ids.size(), kGrain, [&](Chunk c) {
      for (Offset i = c.begin; i < c.end; ++i) ids[i] = rank[ids[i]];
    });
    return sorted;
  }

 private:
  static constexpr int kBatch = 128;
  struct Slot {
    std::uint64_t key;
    Index name;  // negative in a free slot
  };

  // A radix sort by the eight bytes after the prefix that all names share, and then by comparison.
  Buffer<Keyed> in_order() const {
    std::string_view prefix = names_.size() ? names_[0] : "";
    for (Offset i = 1; i < names_.size() && !prefix.empty(); ++i)
      prefix = {prefix.begin(), std::ranges::mismatch(prefix, names_[i]).in1};
    const auto emit = [&](Offset begin, Offset end, auto sink) {
      for (Offset i = begin; i < end; ++i) {
        std::uint64_t key = 0;
        for (std::size_t j = prefix.size(); j < prefix.size() + 8; ++j)
          key = key << 8 | (j < names_[i].size() ? std::uint8_t(names_[i][j]) : 0);
        sink(Keyed{key, i});
      }
    };
    const auto settle_ties = [&](Offset, std::span<Keyed> bucket) {
      Offset comparisons = 0;
      for (auto first = bucket.begin(), last = first; first != bucket.end(); first = last) {
        while (last != bucket.end() && last->key == first->key) ++last;
        std::sort(first, last, [&](const Keyed& a, const Keyed& b) {
          if (++comparisons % kGrain == 0) context_.check();
          return names_[a.item] < names_[b.item];
        });
      }
    };
    return sort_records<Keyed>(context_, names_.size(), 16 * names_.size(), 0, 64, emit,
                               settle_ties)
        .records;
  }

  // A name of up to seven bytes is its own key, and needs no comparison.
  static std::uint64_t key_of(std::string_view name) {
    if (name.size() > 7) return std::hash<std::string_view>()(name) | std::uint64_t(1) << 63;
    std::uint64_t key = 1;
    for (char c : name) key = key << 8 | std::uint8_t(c);
    return key;
  }

  template <class Same>
  Slot& probe(std::uint64_t key, const Same& same) const {
    for (std::uint64_t at = mix(key);; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.name < 0 || (slot.key == key && same(slot.name))) return slot;
    }
  }

  void resize(Offset size) {
    const auto old = std::exchange(slots_, Buffer<Slot>::filled(context_, size, {0, -1}, "names"));
    for (Offset i = 0; i < old.size(); ++i) {
      if (i % kGrain == 0) context_.check();
      if (old[i].name >= 0) probe(old[i].key, [](Index) { return false; }) = old[i];
    }
  }

  void flush() {
    expect(names_.size() + kBatch <= kMaxNodes, "the file has too many distinct names");
    if (2 * (names_.size() + kBatch) > slots_.size()) resize(2 * slots_.size());
    std::uint64_t keys[kBatch];
    for (Offset i = 0; i < batch_.size(); ++i) {
      keys[i] = key_of(batch_[i]);
      __builtin_prefetch(&slots_[mix(keys[i]) & (slots_.size() - 1)]);
    }
    for (Offset i = 0; i < batch_.size(); ++i) {
      const std::string_view name = batch_[i];
      Slot& slot =
          probe(keys[i], [&](Index held) { return name.size() < 8 || names_[held] == name; });
      if (slot.name < 0) {
        slot = {keys[i], Index(names_.size())};
        names_.starts.push_back(std::ssize(names_.letters += name));
      }
      *out_++ = slot.name;
    }
    batch_.letters.clear();
    batch_.starts.resize(1);
  }

  const Context& context_;
  Index* out_;
  Buffer<Slot> slots_;
  Names names_, batch_;
};

}  // namespace hyperpart
