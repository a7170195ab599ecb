#include "proto/field_limit.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/wire_format_lite.h>

namespace kernelgraph {
namespace {

using Wire = google::protobuf::internal::WireFormatLite;

constexpr size_t kMaxFields = 1'000'000;

// Stops once there are too many. No request's type holds itself, so the schema bounds the depth.
void CountFields(google::protobuf::io::CodedInputStream& input, const google::protobuf::Descriptor& type,
                 size_t& fields) {
  for (uint32_t tag = input.ReadTag(); tag != 0 && ++fields <= kMaxFields; tag = input.ReadTag()) {
    const Wire::WireType form = Wire::GetTagWireType(tag);
    // The fields of a group, which can only be an unknown one, are counted as if they stood beside it.
    if (form == Wire::WIRETYPE_START_GROUP || form == Wire::WIRETYPE_END_GROUP) continue;
    const google::protobuf::FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    if (form == Wire::WIRETYPE_LENGTH_DELIMITED && field != nullptr && field->message_type() != nullptr) {
      const auto outer = input.ReadLengthAndPushLimit();
      CountFields(input, *field->message_type(), fields);
      input.PopLimit(outer);
    } else if (!Wire::SkipField(&input, tag)) {
      return;
    }
  }
}

}  // namespace

grpc::Status Inflate(grpc::ByteBuffer* bytes) {
  // gRPC asserts this layout itself, and has no other way to ask.
  const grpc_byte_buffer* raw =
      bytes == nullptr ? nullptr : *reinterpret_cast<grpc_byte_buffer* const*>(bytes);
  if (raw == nullptr || raw->data.raw.compression == GRPC_COMPRESS_NONE) return grpc::Status::OK;
  grpc::ByteBuffer compressed;
  compressed.Swap(bytes);
  grpc::ProtoBufferReader reader(&compressed);
  google::protobuf::io::GzipInputStream stream(&reader);
  std::string plain;
  const void* piece = nullptr;
  for (int size = 0; stream.Next(&piece, &size);) {
    plain.append(static_cast<const char*>(piece), size);
    if (plain.size() > kMaxMessageBytes)
      return {grpc::RESOURCE_EXHAUSTED,
              "a message may have " + std::to_string(kMaxMessageBytes) + " bytes once it is inflated"};
  }
  if (stream.ZlibErrorCode() != Z_STREAM_END) return {grpc::INTERNAL, "a compressed message is damaged"};
  const grpc::Slice slice(plain);
  *bytes = grpc::ByteBuffer(&slice, 1);
  return grpc::Status::OK;
}

grpc::Status CheckFieldCount(grpc::ByteBuffer* bytes, const google::protobuf::MessageLite& target) {
  if (bytes == nullptr || bytes->Length() <= kMaxFields) return grpc::Status::OK;
  const auto* message = dynamic_cast<const google::protobuf::Message*>(&target);
  if (message == nullptr || !message->GetDescriptor()->name().ends_with("Request")) return grpc::Status::OK;
  grpc::ProtoBufferReader reader(bytes);
  google::protobuf::io::CodedInputStream input(&reader);
  size_t fields = 0;
  CountFields(input, *message->GetDescriptor(), fields);
  if (fields <= kMaxFields) return grpc::Status::OK;
  return {grpc::RESOURCE_EXHAUSTED,
          "a request may have " + std::to_string(kMaxFields) + " fields; send it in parts"};
}

}  // namespace kernelgraph
