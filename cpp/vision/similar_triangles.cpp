#include "vision/similar_triangles.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/simd.hpp"

namespace hyperpart {
namespace {

using IndexLanes [[gnu::vector_size(4 * kLanes), gnu::aligned(4)]] = Index;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kPriorFreedom = 1.5f;  // of the covariance's inverse Wishart prior; it must pass 1
constexpr float kPriorMisses = 0.1f;   // imagined points without a partner, beside the face's three

struct Triangle {
  float uu, vv, uv, area;  // products of the two sides at the first corner

  Triangle(Points points, const Index* corners) {
    const float *a = points[corners[0]], *b = points[corners[1]], *c = points[corners[2]];
    const float ux = b[0] - a[0], uy = b[1] - a[1], vx = c[0] - a[0], vy = c[1] - a[1];
    uu = ux * ux + uy * uy, vv = vx * vx + vy * vy, uv = ux * vx + uy * vy;
    area = ux * vy - uy * vx;
  }

  float squared_stretch_to(const Triangle& other) const {
    const float norm = uu * other.vv + vv * other.uu - 2 * uv * other.uv;
    const float determinant = 2 * area * other.area;
    return (norm - determinant) / (norm + determinant);
  }
};

struct Nearest {
  IndexLanes point;
  Lanes form;
};

struct Face {
  float evidence = -kInfinity;
  std::array<Index, kMaxPatch> partners;
};

// One patch, tried on kLanes target triangles at a time.
class PatchSearch {
 public:
  PatchSearch(Points source, Points target, const Index* patch, Offset size, Offset keep,
              MatchPrior prior)
      : target_(target),
        size_(size),
        prior_(prior),
        corners_(source, patch),
        taken_(target.count * kLanes),
        best_(keep) {
    for (Offset i = 0; i < size; ++i) {
      for (int a = 0; a < 3; ++a) {
        const Index opposite[] = {patch[i], patch[(a + 1) % 3], patch[(a + 2) % 3]};
        barycentric_[i][a] = Triangle(source, opposite).area / corners_.area;
      }
    }
    for (Face& face : best_) face.partners.fill(-1);
  }

  // Tries each triangle of `corner` and two of the first `sides` points in `near`.
  void search_at(Index corner, std::span<const Index> near, Offset sides) {
    int waiting = 0;
    for (Index second : near.first(sides)) {
      for (Index third : near.first(sides)) {
        const Index corners[] = {corner, second, third};
        const Triangle image(target_, corners);
        if (!(image.area > 0)) continue;
        const float stretch = corners_.squared_stretch_to(image);
        if (!(stretch < prior_.max_stretch * prior_.max_stretch)) continue;
        for (int a = 0; a < 3; ++a) partners_[a][waiting] = corners[a];
        areas_[waiting] = image.area, stretches_[waiting] = stretch;
        if (++waiting == kLanes) complete(near, std::exchange(waiting, 0));
      }
    }
    if (waiting) complete(near, waiting);
  }

  const std::vector<Face>& best() const { return best_; }

 private:
  Lanes gather(IndexLanes points, int column) const {
    Lanes values;
    for (int lane = 0; lane < kLanes; ++lane) values[lane] = target_[points[lane]][column];
    return values;
  }

  void mark(IndexLanes points, float value) {
    for (int lane = 0; lane < kLanes; ++lane) {
      if (points[lane] >= 0) taken_[Offset(points[lane]) * kLanes + lane] = value;
    }
  }

  // The free point of `near` with the least a·dx² + b·dx·dy + c·dy², and that value.
  Nearest nearest(std::span<const Index> near, Lanes x, Lanes y, Lanes a, Lanes b, Lanes c) const {
    IndexLanes point{};
    Lanes least = Lanes{} + kInfinity;
    for (Index j : near) {
      const Lanes dx = target_[j][0] - x, dy = target_[j][1] - y;
      const Lanes d = (a * dx + b * dy) * dx + (c * dy * dy + load(&taken_[Offset(j) * kLanes]));
      point = d < least ? j : point;
      least = d < least ? d : least;
    }
    return {point, least};
  }

  void complete(std::span<const Index> near, int lanes) {
    const Lanes zero{};
    Lanes image_x[3], image_y[3], uncertainty[3][3] = {};  // the map, as its corners' images
    Lanes evidence = -2 * log(areas_ * (1 + stretches_ / (prior_.stretch * prior_.stretch)));
    for (int a = 0; a < 3; ++a) {
      image_x[a] = gather(partners_[a], 0), image_y[a] = gather(partners_[a], 1);
      evidence -= gather(partners_[a], 2);
      uncertainty[a][a] += 1;
      mark(partners_[a], kInfinity);
    }
    Lanes xx = prior_.noise * prior_.noise * kPriorFreedom / corners_.area * areas_;
    Lanes yy = xx, xy{}, hits = zero + 3;

    for (Offset i = 3; i < size_; ++i) {
      const float* weights = barycentric_[i];
      Lanes gain[3] = {}, spread = zero + 1, x{}, y{};
      for (int a = 0; a < 3; ++a) {
        for (int b = 0; b < 3; ++b) gain[a] += uncertainty[a][b] * weights[b];
        spread += gain[a] * weights[a];
        x += image_x[a] * weights[a], y += image_y[a] * weights[a];
      }
      const Lanes determinant = xx * yy - xy * xy;
      const auto [point, form] = nearest(near, x, y, yy, -2 * xy, xx);

      // Log odds of a hit (a Student density against the density of points) and of a miss.
      const Lanes freedom = hits + (kPriorFreedom - 4);
      const float tries = i + kPriorMisses;
      const Lanes hit = log(hits * freedom / (spread * (6.283185f * tries))) -
                        log(determinant) / 2 - gather(point, 2) -
                        (freedom / 2 + 1) * log(1 + form / (determinant * spread));
      const Lanes miss = log(1 - hits / tries);
      const IndexLanes found = (hit > miss) & (determinant > 0);
      evidence += found ? hit : miss;
      hits += found ? zero + 1 : zero;
      mark(partners_[i] = found ? point : -1, kInfinity);

      const Lanes step = found ? 1 / spread : zero;
      const Lanes dx = gather(point, 0) - x, dy = gather(point, 1) - y;
      xx += step * dx * dx, xy += step * dx * dy, yy += step * dy * dy;
      for (int a = 0; a < 3; ++a) {
        image_x[a] += step * gain[a] * dx, image_y[a] += step * gain[a] * dy;
        for (int b = 0; b < 3; ++b) uncertainty[a][b] -= step * gain[a] * gain[b];
      }
    }
    for (Offset i = 0; i < size_; ++i) mark(partners_[i], 0);
    for (int lane = 0; lane < lanes; ++lane) keep_if_good(evidence[lane], lane);
  }

  void keep_if_good(float evidence, int lane) {
    if (!(evidence > best_.back().evidence)) return;
    auto place = best_.end() - 1;
    for (; place != best_.begin() && place[-1].evidence < evidence; --place) *place = place[-1];
    place->evidence = evidence;
    for (Offset i = 0; i < size_; ++i) place->partners[i] = partners_[i][lane];
  }

  Points target_;
  Offset size_;
  MatchPrior prior_;
  Triangle corners_;
  float barycentric_[kMaxPatch][3];
  std::vector<float> taken_;  // for each target point and lane: infinite once it has a partner
  std::vector<Face> best_;
  IndexLanes partners_[kMaxPatch] = {};
  Lanes areas_{}, stretches_{};
};

}  // namespace

CompletedFaces complete_faces(const Context& context, Points source, Points target,
                              std::span<const Index> patches, Offset patch_size,
                              std::span<const Index> near, Offset sides, Offset keep,
                              MatchPrior prior) {
  expect(source.dims == 2 && target.dims == 3, "the source needs 2 columns and the target 3");
  expect(target.count <= std::numeric_limits<Index>::max(), "the target has too many points");
  expect(patch_size >= 3 && patch_size <= kMaxPatch, "a patch holds 3 to 20 points");
  expect(keep >= 1 && keep <= 1000, "keep 1 to 1,000 faces of a patch");
  for (Index i : patches) expect(i >= 0 && i < source.count, "a patch names no point");
  for (Index j : near) expect(j >= 0 && j < target.count, "a neighbour names no point");
  const Offset count = patches.size() / patch_size;
  const Offset reach = near.size() / std::max<Offset>(target.count, 1);
  expect(sides >= 0 && sides <= reach, "a triangle's sides must end at neighbours");

  CompletedFaces faces{{context, count * keep, "the faces"},
                       {context, count * keep * patch_size, "the faces"}};
  vector_for(context, count, 1, [&](Chunk c) {
    PatchSearch search(source, target, &patches[c.index * patch_size], patch_size, keep, prior);
    for (Index corner = 0; corner < target.count; ++corner) {
      context.check(double(c.index) / count);
      search.search_at(corner, near.subspan(corner * reach, reach), sides);
    }
    Offset row = c.index * keep;
    for (const Face& face : search.best()) {
      faces.evidence[row] = face.evidence;
      std::copy_n(face.partners.begin(), patch_size, &faces.partners[row++ * patch_size]);
    }
  });
  return faces;
}

}  // namespace hyperpart
