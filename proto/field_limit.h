// Every generated service includes this, so that gRPC counts the fields of a request before it parses them.
//
// Two bytes make an empty row, which takes some hundreds in memory, and a request is parsed before its token
// is checked. So the limit on its size alone would let anyone who reaches the port take gigabytes.
#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <type_traits>

namespace kernelgraph {

inline constexpr int kMaxMessageBytes = 16 << 20;

// If it is still compressed, as on a server. It stops at the limit above.
grpc::Status Inflate(grpc::ByteBuffer* bytes);

// Passes any message that is no request, and leaves one that is malformed to the parser.
grpc::Status CheckFieldCount(grpc::ByteBuffer* bytes, const google::protobuf::MessageLite& target);

}  // namespace kernelgraph

namespace grpc {

// gRPC's own has the same form, and so the constraint decides for this one.
template <class T>
  requires std::is_base_of_v<google::protobuf::MessageLite, T>
class SerializationTraits<
    // NOLINTNEXTLINE(modernize-type-traits): it has to be spelled as gRPC spells it.
    T, typename std::enable_if<std::is_base_of<grpc::protobuf::MessageLite, T>::value>::type> {
 public:
  static Status Serialize(const T& message, ByteBuffer* bytes, bool* owns_bytes) {
    return GenericSerialize<ProtoBufferWriter, T>(message, bytes, owns_bytes);
  }

  static Status Deserialize(ByteBuffer* bytes, T* message) {
    Status counted = kernelgraph::Inflate(bytes);
    if (counted.ok()) counted = kernelgraph::CheckFieldCount(bytes, *message);
    if (counted.ok()) return GenericDeserialize<ProtoBufferReader, T>(bytes, message);
    bytes->Clear();
    return counted;
  }
};

}  // namespace grpc
