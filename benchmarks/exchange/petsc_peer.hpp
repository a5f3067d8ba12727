// The peer: a plain loop over local indices into owned and ghost rows, and then PetscSF's reduce. It runs on the host.
#pragma once

#include <petscsf.h>

#include <algorithm>
#include <vector>

#include "problems.hpp"

namespace bench {

class PetscPeer {
 public:
  PetscPeer(const Part& part, Size first_bin, Size bins) : part_(part), owned_(std::ssize(part.names)) {
    PetscInitializeNoArguments();
    std::vector<PetscInt> local_of(bins, -1), ghosts;
    for (const std::int32_t bin : part.indices) local_of[bin] = 0;
    for (PetscInt bin = 0; bin < bins; ++bin) {
      if (bin >= first_bin && bin < first_bin + owned_) {
        local_of[bin] = static_cast<PetscInt>(bin - first_bin);
      } else if (local_of[bin] == 0) {
        local_of[bin] = static_cast<PetscInt>(owned_ + ghosts.size());
        ghosts.push_back(bin);
      }
    }
    for (const std::int32_t bin : part.indices) local_.push_back(static_cast<std::int32_t>(local_of[bin]));
    rows_.resize((owned_ + ghosts.size()) * part.components);

    PetscLayout layout = nullptr;
    PetscLayoutCreateFromSizes(PETSC_COMM_WORLD, static_cast<PetscInt>(owned_), PETSC_DECIDE, 1, &layout);
    PetscSFCreate(PETSC_COMM_WORLD, &forest_);
    PetscSFSetGraphLayout(forest_, layout, static_cast<PetscInt>(ghosts.size()), nullptr, PETSC_COPY_VALUES,
                          ghosts.data());
    PetscSFSetUp(forest_);
    PetscLayoutDestroy(&layout);
    if (part.components == 1) return;
    MPI_Type_contiguous(part.components, MPI_DOUBLE, &row_);
    MPI_Type_commit(&row_);
  }
  PetscPeer(const PetscPeer&) = delete;
  PetscPeer& operator=(const PetscPeer&) = delete;
  ~PetscPeer() {
    PetscSFDestroy(&forest_);
    if (part_.components > 1) MPI_Type_free(&row_);
    PetscFinalize();
  }

  void add() {
    double* const ghosts = rows_.data() + owned_ * part_.components;
    std::fill(ghosts, rows_.data() + rows_.size(), 0.0);
    if (part_.components == 1) {
      accumulate(std::integral_constant<Size, 1>{});
    } else if (part_.components == 3) {  // a mesh code knows its width when it is compiled
      accumulate(std::integral_constant<Size, 3>{});
    } else {
      accumulate(Size{part_.components});
    }
    PetscSFReduceBegin(forest_, row_, ghosts, rows_.data(), MPIU_SUM);
    PetscSFReduceEnd(forest_, row_, ghosts, rows_.data(), MPIU_SUM);
  }

  /// The owned rows come first.
  [[nodiscard]] const double* rows() const { return rows_.data(); }

 private:
  template <class Width>
  void accumulate(Width width) {
    double* __restrict const rows = rows_.data();
    const double* __restrict const values = part_.values.data();
    for (Size i = 0; i < std::ssize(local_); ++i) {
      for (Size c = 0; c < width; ++c) rows[local_[i] * width + c] += values[i * width + c];
    }
  }

  const Part& part_;
  Size owned_;
  std::vector<std::int32_t> local_;
  std::vector<double> rows_;
  PetscSF forest_ = nullptr;
  MPI_Datatype row_ = MPI_DOUBLE;
};

}  // namespace bench
