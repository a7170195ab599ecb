#include "base/problem.h"

#include <absl/strings/cord.h>

#include <sstream>

#include "base/status.h"
#include "base/text.h"

namespace kernelgraph {
namespace {

// "LINE COLUMN FILE". The message alone is ambiguous, since a file's name may hold colons.
constexpr absl::string_view kPlacePayload = "kernelgraph/place";

}  // namespace

Position PositionAt(std::string_view text, size_t offset) {
  Position position;
  for (size_t i = 0; i < offset && i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n")) {
      position = {position.line + 1, 1};
    } else if (StartsCharacter(text[i])) {
      ++position.column;
    }
  }
  return position;
}

Problem Problem::From(const absl::Status& status, std::string_view file) {
  const auto payload = status.GetPayload(kPlacePayload);
  if (!payload) return {std::string(file), {}, MessageOf(status)};
  Problem problem;
  std::istringstream place{std::string(*payload)};
  place >> problem.position.line >> problem.position.column;
  problem.file = place.str().substr(static_cast<size_t>(place.tellg()) + 1);
  problem.message = MessageOf(status).substr(problem.ToString().size());
  return problem;
}

std::string Problem::ToString() const {
  return fmt::format("{}:{}:{}: {}", file, position.line, position.column, message);
}

absl::Status InputError(std::string_view file, Position position, std::string_view message) {
  absl::Status status =
      absl::InvalidArgumentError(Problem{std::string(file), position, std::string(message)}.ToString());
  status.SetPayload(kPlacePayload, absl::Cord(fmt::format("{} {} {}", position.line, position.column, file)));
  return status;
}

}  // namespace kernelgraph
