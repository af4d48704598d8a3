// Collective operations that cannot hang on an error.
//
// Before any communication, the ranks meet to ask whether one of them has failed. A rank that
// throws goes to one such meeting, whichever the others reach next, and then they all throw alike.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

#include "hone/core/float_scope.hpp"

namespace hone::detail {

/// Marks an exception that every rank already has.
struct KnownToAll {};

template <class Error>
struct SharedError : Error, KnownToAll {
  using Error::Error;
};

/// Under MPI_ERRORS_RETURN, the code is all that shows a failure.
inline void require_success(int code) {
  if (code != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw std::runtime_error(concatenate("hone: an MPI call failed: ", text.data()));
  }
}

inline int mpi_thread_level() {
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  return level;
}

/// Such a thread cannot tell the other ranks either.
inline void require_thread_may_call_mpi() {
  int is_main = 0;
  MPI_Is_thread_main(&is_main);
  if (is_main == 0 && mpi_thread_level() < MPI_THREAD_SERIALIZED) {
    throw_misuse("only the thread that initialised MPI may call, below MPI_THREAD_SERIALIZED");
  }
}

/// Refers to an MPI communicator, on which it only calls collectives.
class Communicator {
 public:
  explicit Communicator(MPI_Comm comm) : comm_(comm) {
    require_success(MPI_Comm_rank(comm, &rank_));
    require_success(MPI_Comm_size(comm, &size_));
  }

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Does the work of a public call. If it throws on some ranks, the lowest one's exception goes
  /// on, and the others throw std::invalid_argument, std::bad_alloc or std::runtime_error to match.
  template <class Work>
  void together(const Work& work) const {
    require_thread_may_call_mpi();
    try {
      in_default_environment(work);
      agree();
    } catch (const KnownToAll&) {
      throw;
    } catch (...) {
      meet(current_failure());
      throw;
    }
  }

  /// Returns only if no rank has failed. Nothing may throw between this and the communication.
  void agree() const { meet({}); }

  template <class T>
  void broadcast(std::span<T> values, int root = 0) const {
    agree();
    for_each_piece(values, [&](T* first, int count, MPI_Datatype type) {
      require_success(MPI_Bcast(first, count, type, root, comm_));
    });
  }

  /// The root's values ← every rank's, combined. `Combine` has no state, and updates its first
  /// argument.
  template <class T, class Combine>
  void combine_at(int root, std::span<T> values, Combine /*combine*/) const {
    agree();
    MPI_Op operation = MPI_OP_NULL;
    require_success(MPI_Op_create(apply<T, Combine>, 1, &operation));
    const std::unique_ptr<MPI_Op, int (*)(MPI_Op*)> owner(&operation, MPI_Op_free);
    for_each_piece(values, [&](T* first, int count, MPI_Datatype type) {
      require_success(MPI_Reduce(rank_ == root ? MPI_IN_PLACE : first,
                                 rank_ == root ? first : nullptr, count, type, operation, root,
                                 comm_));
    });
  }

  /// The same for every rank. MPI_Allreduce need not give them all the same bits.
  template <class T, class Combine>
  void combine(std::span<T> values, Combine how) const {
    combine_at(0, values, how);
    broadcast(values);
  }

  template <class T>
  void sum(std::span<T> values) const {
    combine(values, [](T& total, const T& term) { total += term; });
  }

  /// Of values that are not NaN.
  template <class T>
  T largest(T value) const {
    combine(std::span(&value, 1), [](T& most, const T& other) { most = std::max(most, other); });
    return value;
  }

  /// Throws unless every rank has the same values.
  void require_same(std::string_view what, const std::vector<double>& values) const {
    std::vector<double> first = values;
    broadcast(std::span(first));
    if (first != values) {
      throw_misuse("ranks 0 and ", rank_, " have different ", what);
    }
  }

 private:
  struct Failure {
    enum class Kind { none, misuse, memory, other };

    Kind kind = Kind::none;
    std::array<char, 508> message{};
  };

  static Failure current_failure() noexcept {
    const auto failure = [](Failure::Kind kind, std::string_view text) {
      Failure result{kind};
      text.copy(result.message.data(), result.message.size() - 1);
      return result;
    };
    try {
      throw;
    } catch (const std::invalid_argument& error) {
      return failure(Failure::Kind::misuse, error.what());
    } catch (const std::bad_alloc&) {
      return failure(Failure::Kind::memory, "");
    } catch (const std::exception& error) {
      return failure(Failure::Kind::other, error.what());
    } catch (...) {
      return failure(Failure::Kind::other, "hone: another rank threw an exception");
    }
  }

  void meet(Failure failure) const {
    int lowest = failure.kind == Failure::Kind::none ? size_ : rank_;
    require_success(MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, comm_));
    if (lowest == size_) {
      return;
    }
    require_success(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, lowest, comm_));
    if (lowest == rank_) {
      return;
    }
    if (failure.kind == Failure::Kind::misuse) {
      throw SharedError<std::invalid_argument>(failure.message.data());
    }
    if (failure.kind == Failure::Kind::memory) {
      throw SharedError<std::bad_alloc>();
    }
    throw SharedError<std::runtime_error>(failure.message.data());
  }

  template <class T, class Combine>
  static void apply(void* terms, void* totals, int* count, MPI_Datatype* /*type*/) {
    for (int i = 0; i < *count; ++i) {
      Combine{}(static_cast<T*>(totals)[i], static_cast<const T*>(terms)[i]);
    }
  }

  /// MPI counts in an int, and takes workspace as large as a piece.
  template <class T, class Call>
  static void for_each_piece(std::span<T> values, const Call& call) {
    static_assert(std::is_trivially_copyable_v<T>);
    constexpr std::size_t longest = (std::size_t{1} << 22) / sizeof(T);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    require_success(MPI_Type_contiguous(sizeof(T), MPI_BYTE, &type));
    const std::unique_ptr<MPI_Datatype, int (*)(MPI_Datatype*)> owner(&type, MPI_Type_free);
    require_success(MPI_Type_commit(&type));
    for (std::size_t first = 0; first < values.size(); first += longest) {
      call(&values[first], static_cast<int>(std::min(longest, values.size() - first)), type);
    }
  }

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace hone::detail
