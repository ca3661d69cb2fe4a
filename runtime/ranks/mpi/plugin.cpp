// The only code that includes or links MPI. It is a shared library of its own, which loader.cpp
// carries as bytes.
#include <mpi.h>

#include <array>
#include <cmath>
#include <functional>

#include "interface.h"

namespace weft::runtime {
namespace {

/// MPI's own maximum and minimum may drop a NaN.
template <class Loses>
void keep_extreme(void* earlier, void* later, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) {
    const float first = static_cast<const float*>(earlier)[i];
    float& second = static_cast<float*>(later)[i];
    if (!Loses{}(first, second) && !std::isnan(second)) second = first;
  }
}

class OpenMpi final : public Mpi {
 public:
  const char* start(int& rank, int& count) override {
    int has_started = 0;
    MPI_Initialized(&has_started);
    if (has_started != 0)
      return "the program has called MPI_Init itself; leave that to Weft, and ask "
             "weft::this_rank()";
    int threading = 0;
    const int status = MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
    if (status != MPI_SUCCESS) return "MPI_Init failed; see its own message";
    if (threading < MPI_THREAD_SERIALIZED) return "this MPI has no threads; use one that has";

    // Until errors are returned, a call that fails ends the job with MPI's own message.
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    // Not commutative, or ranks could differ in the sign of a zero.
    MPI_Op_create(keep_extreme<std::less<>>, /*commute=*/0, &max_);
    MPI_Op_create(keep_extreme<std::greater<>>, /*commute=*/0, &min_);
    for (Channel& channel : channels_) {
      MPI_Comm_dup(MPI_COMM_WORLD, &channel.ranks);
      MPI_Comm_set_errhandler(channel.ranks, MPI_ERRORS_RETURN);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    return nullptr;
  }

  void finish() override { MPI_Finalize(); }

  void abort(int exit_code) override { MPI_Abort(MPI_COMM_WORLD, exit_code); }

  const char* begin_all_reduce(RankChannel channel, Combination combination, const void* own,
                               void* result, int bytes) override {
    struct Operation {
      MPI_Op op;
      MPI_Datatype type;
      int element_bytes = 4;
    };
    // In the order of Combination. An unsigned sum wraps around.
    const std::array<Operation, 7> operations{{{MPI_SUM, MPI_FLOAT},
                                               {max_, MPI_FLOAT},
                                               {min_, MPI_FLOAT},
                                               {MPI_SUM, MPI_UINT32_T},
                                               {MPI_MAX, MPI_INT32_T},
                                               {MPI_MIN, MPI_INT32_T},
                                               {MPI_BOR, MPI_UINT8_T, 1}}};
    auto [op, type, element_bytes] = operations[static_cast<size_t>(combination)];
    auto& [ranks, request] = channels_[static_cast<size_t>(channel)];
    return explain(MPI_Iallreduce(own, result, bytes / element_bytes, type, op, ranks, &request));
  }

  const char* test(RankChannel channel, bool& has_ended) override {
    int flag = 0;
    const int status =
        MPI_Test(&channels_[static_cast<size_t>(channel)].request, &flag, MPI_STATUS_IGNORE);
    has_ended = flag != 0;
    return explain(status);
  }

  const char* send(int rank, const void* message, int bytes) override {
    MPI_Request request = MPI_REQUEST_NULL;
    const int status = MPI_Isend(message, bytes, MPI_BYTE, rank, kTag, MPI_COMM_WORLD, &request);
    return explain(status == MPI_SUCCESS ? MPI_Request_free(&request) : status);
  }

  const char* receive(void* message, int bytes, bool& has_come) override {
    int flag = 0;
    MPI_Status found;
    const int status = MPI_Iprobe(MPI_ANY_SOURCE, kTag, MPI_COMM_WORLD, &flag, &found);
    has_come = status == MPI_SUCCESS && flag != 0;
    if (!has_come) return explain(status);
    return explain(MPI_Recv(message, bytes, MPI_BYTE, found.MPI_SOURCE, kTag, MPI_COMM_WORLD,
                            MPI_STATUS_IGNORE));
  }

 private:
  static constexpr int kTag = 0;

  struct Channel {
    MPI_Comm ranks = nullptr;
    MPI_Request request = nullptr;
  };

  const char* explain(int status) {
    if (status == MPI_SUCCESS) return nullptr;
    int length = 0;
    MPI_Error_string(status, explanation_.data(), &length);
    return explanation_.data();
  }

  std::array<Channel, 3> channels_{};
  MPI_Op max_ = nullptr;
  MPI_Op min_ = nullptr;
  std::array<char, MPI_MAX_ERROR_STRING> explanation_{};
};

constinit OpenMpi instance;

}  // namespace
}  // namespace weft::runtime

weft::runtime::Mpi* weft_mpi() { return &weft::runtime::instance; }
