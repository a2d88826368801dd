#include <latke/io/files.hpp>

#include <latke/io/detail/input.hpp>
#include <latke/kernels/vector_set.hpp>

namespace latke {
namespace {

detail::Input open_for(const Geometry& geometry, const std::string& path, LoadOptions options) {
  options.lattice.assign(geometry.extents().begin(), geometry.extents().end());
  return {path, geometry.comm().get(), options};
}

}  // namespace

FileInfo inspect(const std::string& path, MPI_Comm comm, const LoadOptions& options) {
  return detail::Input(path, comm, options).info();
}

void load(AnyField& field, const std::string& path, const LoadOptions& options) {
  open_for(field.geometry(), path, options).load(field);
}

template <class Real>
double load(Su3Field<Real>& links, const std::string& path, const LoadOptions& options) {
  detail::Input input = open_for(links.geometry(), path, options);
  GaugeField<Real> full(links.lattice());
  input.load(full);
  return naming(path, [&] { return convert(links, full); });
}

template double load(Su3Field<float>&, const std::string&, const LoadOptions&);
template double load(Su3Field<double>&, const std::string&, const LoadOptions&);

void load(AnyVectorSet& set, const std::string& path, const LoadOptions& options) {
  auto input = detail::Input::of_vectors(path, set.geometry().comm().get(), options);
  if (const int count = input.vectors().second; count != set.size()) {
    throw Error(path, ": it holds ", count, " vectors, not ", set.size());
  }
  input.load(set, 0);
}

}  // namespace latke
