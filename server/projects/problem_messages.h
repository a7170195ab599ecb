// Problems with files, as the API's messages.
#pragma once

#include <span>

#include "base/problem.h"
#include "kernelgraph/v1/types.pb.h"

namespace kernelgraph::server {

// How long a list that is not paged may be.
inline constexpr int kMaxListed = 1000;

// Until `list` has `limit` entries.
void AddProblems(std::span<const Problem> problems, google::protobuf::RepeatedPtrField<v1::Problem>& list,
                 int limit = INT32_MAX);
Problem FromProto(const v1::Problem& problem);

// A build whose only files were refused is not known. This starts that error with its cause, if any were.
absl::Status UnknownForRefusal(absl::Status unknown, std::span<const Problem> refused);

}  // namespace kernelgraph::server
