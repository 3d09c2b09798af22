#include "vision/simplices.hpp"

#include <cmath>
#include <numeric>

#include "vision/completion.hpp"

namespace hyperpart {
namespace {

// The nats at which the screen drops a face: just over one certain miss.
constexpr float kScreenFloor = -2.6f;
constexpr std::size_t kScreened = 64;  // faces that a task takes from the screen

// Lists the target simplices that a patch's can be stretched to.
template <int D>
class Images {
 public:
  Images(const Patch<D>& patch, Points target, Offset sides, float max_stretch)
      : patch_(patch),
        target_(target),
        max_stretch_(max_stretch * max_stretch),
        ratio_(std::pow((1 + max_stretch) / (1 - max_stretch), 2.f)) {
    for (auto& column : around_) column.resize(sides);
    for (auto& list : fitting_) list.resize(sides);
    squares_.resize(sides);
  }

  // Calls take(image, its sides) for those of `corner` and D points of `near`.
  template <class Take>
  void at(const Context& context, Index corner, const Index* near, const Take& take) {
    image_.corners[0] = corner, near_ = near;
    for (std::size_t j = 0; j < squares_.size(); ++j) {
      for (int d = 0; d < D; ++d) around_[d][j] = target_[near[j]][d] - target_[corner][d];
      squares_[j] = squared_distance<D>(target_[near[j]], target_[corner]);
    }
    for (std::size_t j = 0; j < squares_.size(); ++j) {
      if (j % 64 == 63) context.check();
      scale_ = squares_[j] / patch_.squares[1][0];
      choose<1>(Index(j), take);
    }
  }

 private:
  // Makes neighbour j the corner A, and tries each next corner whose sides are of likely lengths.
  template <int A, class Take>
  void choose(Index j, const Take& take) {
    image_.corners[A] = near_[j];
    for (int d = 0; d < D; ++d) sides_[A - 1][d] = around_[d][j];
    if constexpr (A == D) {
      if (measure()) take(image_, sides_);
    } else {
      float low[A + 1], high[A + 1];
      for (int b = 0; b <= A; ++b) {
        const float square = scale_ * patch_.squares[A + 1][b];
        low[b] = square / ratio_, high[b] = square * ratio_;
      }
      Index* const fitting = fitting_[A - 1].data();
      Offset count = 0,
             next = std::lower_bound(squares_.begin(), squares_.end(), low[0]) - squares_.begin();
      for (; next < std::ssize(squares_) && squares_[next] <= high[0]; ++next) {
        int fits = 1;
        for (int b = 1; b <= A; ++b) {
          float square = 0;
          for (int d = 0; d < D; ++d) {
            const float off = around_[d][next] - sides_[b - 1][d];
            square += off * off;
          }
          fits &= int(square >= low[b]) & int(square <= high[b]);
        }
        fitting[count] = Index(next), count += fits;
      }
      for (Index candidate : std::span(fitting, count)) choose<A + 1>(candidate, take);
    }
  }

  // Sets the image's scale and stretch, and says whether it is unmirrored and near enough in shape.
  bool measure() {
    const float gain = determinant<D>(sides_) / patch_.volume;
    if (!(gain > 0)) return false;
    float norm = 0;
    for (int d = 0; d < D; ++d) {
      for (int e = 0; e < D; ++e) {
        float entry = 0;
        for (int a = 0; a < D; ++a) entry += patch_.inverse[d][a] * sides_[a][e];
        norm += entry * entry;
      }
    }
    image_.scale = D == 2 ? gain : std::cbrt(gain * gain);
    image_.stretch = std::max((norm - D * image_.scale) / (norm + D * image_.scale), 0.f);
    return image_.stretch < max_stretch_;
  }

  const Patch<D>& patch_;
  Points target_;
  float max_stretch_, ratio_, scale_ = 0;   // all squared
  std::vector<float> around_[D], squares_;  // the neighbours' offsets, and their lengths squared
  std::vector<Index> fitting_[D - 1];
  const Index* near_ = nullptr;
  Matrix<D> sides_;
  Image<D> image_;
};

// Sums the screen's odds over the patch, and stops early where they fall.
template <int D>
float screened(const Patch<D>& patch, const float* corner, const Matrix<D>& sides, Screen screen) {
  const float per_cell = 1 / screen.cell, last = float(screen.side - 1);
  float sum = 0;
  for (Offset i = D + 1; i < patch.size; ++i) {
    Offset at = 0;
    for (int d = 0; d < D; ++d) {
      float x = corner[d] - screen.low;
      for (int a = 0; a < D; ++a) x += patch.barycentric[i][a + 1] * sides[a][d];
      at = at * screen.side + Index(std::min(last, std::max(0.f, x * per_cell)));
    }
    if ((sum += screen.odds[at]) < kScreenFloor) return -kInfinity;
  }
  return sum;
}

template <int D>
std::vector<Face> search(const Context& context, const Patch<D>& patch, Points target, Index first,
                         std::span<const Index> near, Offset sides, Offset keep, MatchPrior prior,
                         Screen screen) {
  Images<D> images(patch, target, sides, prior.max_stretch);
  Completion<D> completion(patch, target, keep, prior);
  std::vector<Image<D>> likeliest(kScreened);
  const Offset reach = std::ssize(near) / target.count;
  for (Index corner = first; corner < std::min(first + kCornersAtOnce, target.count); ++corner) {
    context.check();
    const auto around = near.subspan(corner * reach, reach);
    images.at(context, corner, around.data(), [&](Image<D>& image, const Matrix<D>& edges) {
      if (screen.odds.empty()) return completion.add(image, around);
      image.evidence = screened<D>(patch, target[corner], edges, screen);
      keep_if_good(likeliest, image);
    });
    completion.flush(around);
  }
  std::vector<Index> all(screen.odds.empty() ? 0 : target.count);
  std::iota(all.begin(), all.end(), 0);
  for (const Image<D>& image : likeliest) {
    if (image.evidence > -kInfinity) completion.add(image, all);
  }
  completion.flush(all);
  return completion.best();
}

}  // namespace

CompletedFaces complete_faces(const Context& context, Points source, Points target,
                              std::span<const Index> patches, Offset patch_size,
                              std::span<const Index> near, Offset sides, Offset keep,
                              MatchPrior prior, Screen screen) {
  const Offset dims = source.dims;
  expect((dims == 2 || dims == 3) && target.dims == dims + 1,
         "the source needs 2 or 3 columns, and the target one more");
  expect(target.count <= std::numeric_limits<Index>::max() - kCornersAtOnce,
         "the target has too many points");
  expect(patch_size > dims && patch_size <= kMaxPatch,
         "a patch holds a simplex, and 20 points at most");
  expect(keep >= 1 && keep <= 1000, "keep 1 to 1,000 faces of a patch");
  for (Index i : patches) expect(i >= 0 && i < source.count, "a patch names no point");
  for (Index j : near) expect(j >= 0 && j < target.count, "a neighbour names no point");
  expect(sides >= 0 && sides <= std::ssize(near) / std::max<Offset>(target.count, 1),
         "a simplex's sides must end at neighbours");
  expect(screen.odds.empty() || (screen.side > 0 && screen.side <= 4096 &&
                                 double(screen.odds.size()) == std::pow(screen.side, dims)),
         "the screen must be a cubic grid");

  const Offset blocks = chunk_count(target.count, kCornersAtOnce);
  const Offset tasks = std::ssize(patches) / patch_size * blocks;
  CompletedFaces faces{{context, tasks * keep, "the faces"},
                       {context, tasks * keep * patch_size, "the faces"}};
  vector_for(context, tasks, 1, [&](Chunk c) {
    const Index* members = &patches[c.index / blocks * patch_size];
    const Index first = Index(c.index % blocks * kCornersAtOnce);
    const auto with = [&](const auto& patch) {
      return search(context, patch, target, first, near, sides, keep, prior, screen);
    };
    Offset row = c.index * keep;
    for (const Face& face : dims == 2 ? with(Patch<2>(source, members, patch_size))
                                      : with(Patch<3>(source, members, patch_size))) {
      faces.evidence[row] = face.evidence;
      std::copy_n(face.partners.begin(), patch_size, &faces.partners[row++ * patch_size]);
    }
  });
  return faces;
}

}  // namespace hyperpart
