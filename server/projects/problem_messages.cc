#include "server/projects/problem_messages.h"

#include "base/status.h"
#include "base/text.h"

namespace kernelgraph::server {

void AddProblems(std::span<const Problem> problems, google::protobuf::RepeatedPtrField<v1::Problem>& list,
                 int limit) {
  for (const Problem& problem : problems) {
    if (list.size() >= limit) return;
    v1::Problem& message = *list.Add();
    // A file's name may be any bytes, and a string in a message has to be UTF-8.
    message.set_file(AsUtf8(problem.file));
    message.set_line(problem.position.line);
    message.set_column(problem.position.column);
    message.set_message(AsUtf8(problem.message));
  }
}

Problem FromProto(const v1::Problem& problem) {
  return {problem.file(), {problem.line(), problem.column()}, problem.message()};
}

absl::Status UnknownForRefusal(absl::Status unknown, std::span<const Problem> refused) {
  if (refused.empty()) return unknown;
  return InputError(
      refused.front().file, refused.front().position,
      fmt::format("{}\nThat file was refused, and {}", refused.front().message, MessageOf(unknown)));
}

}  // namespace kernelgraph::server
