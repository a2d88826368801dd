// The left vectors are read once. The right ones are read once for each block of left ones.
#include <latke/io/meson_files.hpp>

#include <latke/io/detail/hadrons_file.hpp>
#include <latke/io/detail/input.hpp>

#include <deque>
#include <filesystem>
#include <set>

namespace latke {
namespace {

constexpr int chunk_vectors = 32;

struct MesonPlan {
  MesonBlocks blocks;
  Index work_bytes;
};

/// Blocks above a chunk are whole chunks, so that no chunk is written twice.
int smaller_block(int block) {
  if (block <= chunk_vectors) return std::max(1, block * 3 / 4);
  return std::max(chunk_vectors, block * 3 / 4 / chunk_vectors * chunk_vectors);
}

MesonPlan plan_blocks(const Geometry& geometry, const SiteFormat& site, MesonBlocks blocks,
                      int gammas, double budget) {
  const double work = std::min<double>(default_meson_work_bytes, budget / 8);
  // One more gamma matrix's worth is the copy that is being written.
  const auto result_bytes = [&] {
    return meson_field_bytes(geometry, blocks.left, blocks.right, gammas, blocks.momenta) +
           1.0 * sizeof(Complex<double>) * geometry.extents()[3] * blocks.left * blocks.right;
  };
  const auto needed = [&] {
    return result_bytes() +
           AnyVectorSet::vector_bytes(geometry, site) * (blocks.left + blocks.right);
  };
  // GEMM gains nothing from more, and results are on every rank.
  blocks.right = std::min(blocks.right, 4 * chunk_vectors);
  while (blocks.momenta > 1 && result_bytes() > std::min(budget / 4, 0x1p30)) {
    blocks.momenta = ceil_divide(blocks.momenta, 2);
  }
  while (needed() + work > budget) {
    if (blocks.right > chunk_vectors || blocks.right > blocks.left) {
      blocks.right = smaller_block(blocks.right);
    } else if (blocks.left > 1) {
      blocks.left = smaller_block(blocks.left);
    } else if (blocks.momenta > 1) {
      blocks.momenta = 1;
    } else {
      throw Error("a memory budget of ", spell_bytes(budget),
                  " is too small: one pair of vectors on the ", join(geometry.extents()),
                  " lattice needs ", spell_bytes(1.15 * needed()), " a rank");
    }
  }
  return {blocks, static_cast<Index>(work)};
}

/// All of a job's files. Each rank writes every n-th.
class MesonFiles {
 public:
  MesonFiles(const Geometry& geometry, const MesonJob& job, const detail::HadronsShape& shape)
      : comm_(geometry.comm()), gammas_(static_cast<int>(job.kinds.gammas.size())) {
    std::set<std::string> names;
    for (int number = 0; number < gammas_ * std::ssize(job.kinds.momenta); ++number) {
      const std::string name =
          meson_name(job.kinds.gammas[number % gammas_], job.kinds.momenta[number / gammas_]);
      if (!names.insert(name).second) throw Error("two meson fields have the name ", name);
      paths_.push_back(std::filesystem::path(job.folder) / (name + ".h5"));
    }
    on_first_rank(comm_.get(), [&] { detail::make_folder(job.folder); });
    for (const std::string& path : paths_) check_target(path, comm_.get(), {job.overwrite});
    for_own([&](int number) {
      files_.emplace_back(paths_[number], job.kinds.gammas[number % gammas_],
                          job.kinds.momenta[number / gammas_], shape);
    });
  }

  void write(const MesonFields& block, int first_momentum, int momenta,
             const detail::HadronsBlock& place) {
    for_own([&](int number) {
      const int momentum = number / gammas_ - first_momentum;
      if (momentum < 0 || momentum >= momenta) return;
      files_[number / comm_.size()].write(
          place, [&](int t) { return &block(momentum, number % gammas_, t, 0, 0); });
    });
  }

  void publish() {
    for_own([&](int number) { files_[number / comm_.size()].publish(); });
  }

 private:
  void for_own(const std::function<void(int)>& work) const {
    collectively(comm_.get(), [&] {
      for (int number = comm_.rank(); number < std::ssize(paths_); number += comm_.size()) {
        naming(paths_[number], [&] { work(number); });
      }
    });
  }

  const Communicator& comm_;
  int gammas_;
  std::vector<std::string> paths_;
  std::deque<detail::HadronsFile> files_;
};

/// The sites that both sides are held as.
SiteFormat common_site(const MesonJob& job, const FileInfo& left, const FileInfo& right) {
  if (job.precision != 32 && job.precision != 64) {
    throw Error("a precision is 32 or 64 bits, not ", job.precision);
  }
  if (left.site.shape != right.site.shape) {
    throw Error(job.right, ": its vectors have the shape ", join(right.site.shape),
                " but those of ", job.left, " have ", join(left.site.shape));
  }
  naming(job.left, [&] { job.kinds.check(left.site); });
  return {std::max({job.precision / 8, left.site.real_bytes, right.site.real_bytes}), true,
          left.site.shape};
}

}  // namespace

std::string meson_name(const Gamma& gamma, const Momentum& momentum) {
  return text(gamma.name(), '_', join(momentum, "_"));
}

MesonBlocks write_meson_files(const Lattice<4>& lattice, const MesonJob& job,
                              const std::function<void(double)>& progress) {
  auto left_file = detail::Input::of_vectors(job.left, lattice.comm().get(), job.input);
  auto right_file = detail::Input::of_vectors(job.right, lattice.comm().get(), job.input);
  const int rows = left_file.vectors().second;
  const int columns = right_file.vectors().second;
  if (std::max(rows, columns) > AnyVectorSet::max_size) {
    throw Error(rows > columns ? job.left : job.right, ": it has more than the limit of ",
                AnyVectorSet::max_size, " vectors");
  }
  left_file.check_vector_lattice(lattice);
  right_file.check_vector_lattice(lattice);
  const SiteFormat site = common_site(job, left_file.info(), right_file.info());
  const int momenta = static_cast<int>(job.kinds.momenta.size());
  const MesonPlan plan = naming(job.left, [&] {
    return plan_blocks(lattice, site, {rows, columns, momenta},
                       static_cast<int>(job.kinds.gammas.size()),
                       job.memory_bytes > 0 ? job.memory_bytes : 0.8 * available_bytes(lattice));
  });
  const MesonBlocks& blocks = plan.blocks;
  // Those that differ in z alone then share a block, and with it their products.
  MesonJob sorted = job;
  std::ranges::sort(sorted.kinds.momenta);
  MesonFiles files(lattice, sorted,
                   {lattice.extents()[3], rows, columns, std::min(blocks.left, chunk_vectors),
                    std::min(blocks.right, chunk_vectors), job.precision / 8});
  AnyVectorSet left_block(lattice, site, blocks.left);
  AnyVectorSet right_block(lattice, site, blocks.right);
  MesonFields result;
  for (int i = 0; i < rows; i += blocks.left) {
    AnyVectorSet left = left_block.head(std::min(blocks.left, rows - i));
    left_file.load(left, i);
    for (int j = 0; j < columns; j += blocks.right) {
      AnyVectorSet right = right_block.head(std::min(blocks.right, columns - j));
      if (i == 0 || blocks.right < columns) right_file.load(right, j);
      for (int p = 0; p < momenta; p += blocks.momenta) {
        const int own = std::min(blocks.momenta, momenta - p);
        const auto first = sorted.kinds.momenta.begin() + p;
        meson_fields(result, left, right, {job.kinds.gammas, {first, first + own}},
                     plan.work_bytes);
        files.write(result, p, own, {i, j, left.size(), right.size()});
        const double of_row = (j + 1.0 * right.size() * (p + own) / momenta) / columns;
        if (progress) progress((i + left.size() * of_row) / rows);
      }
    }
  }
  files.publish();
  return blocks;
}

}  // namespace latke
