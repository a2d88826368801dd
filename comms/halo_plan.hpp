#pragma once

#include <latke/core/field.hpp>

#include <vector>

namespace latke {

/// The messages and buffers that fill one field's ghosts to one depth, corners included. Every
/// ghost comes straight from its owner, however far away, so there is a single round of messages.
class HaloPlan {
 public:
  /// Collective. The field's plan, or null if its ghosts are fresh or it has none.
  static HaloPlan* if_stale(const AnyField& field, int depth);

  HaloPlan(const AnyField& field, int depth);

  /// Queues the kernel that packs the messages on `exec`.
  void pack(const AnyField& field, const Exec& exec);
  /// Starts the messages, once that kernel has ended.
  void send(const AnyField& field);
  /// Lets MPI move the messages on.
  void poll();
  /// Waits for the messages.
  void wait();
  /// Queues the kernel that fills the ghosts on `exec`.
  void unpack(const AnyField& field, const Exec& exec);

 private:
  /// Sites of a buffer, which is laid out like a field. Each message starts a new block.
  struct Message {
    int rank;
    Index first;
    Index sites;
  };

  struct Side {
    std::vector<Message> messages;
    Buffer<Index> slots;  ///< in the field, for each site of the buffer; -1 for padding
    Buffer<float> device_words;
    Buffer<float, PinnedSpace> pinned_words;

    void* data() const;
  };

  static Side make_side(const AnyField& field, int depth, bool incoming);

  int depth_;
  Side outgoing_;
  Side incoming_;
  std::vector<MPI_Request> requests_;
};

}  // namespace latke
