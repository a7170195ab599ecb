#include "graph/shacl/shapes.h"

#include "base/status.h"
#include "graph/shacl/compiler.h"

namespace kernelgraph::graph::shacl {
namespace {

// The store keeps no places, so the files are read again: the sink's error is how the reader tells one.
absl::Status AtItsPlace(const ShapeFault& fault, const Dictionary& terms, std::span<const ShapesFile> files) {
  const auto fits = [&](TermId wanted, const Term& term) { return !wanted || terms.Find(term) == wanted; };
  const StatementSink sink = [&](const Statement& statement) {
    const bool is_it = fits(fault.place.subject, statement.subject) &&
                       fits(fault.place.predicate, statement.predicate) &&
                       fits(fault.place.object, statement.object);
    return is_it ? absl::InvalidArgumentError(fault.message) : absl::OkStatus();
  };
  for (const ShapesFile& file : files) KG_RETURN_IF_ERROR(ReadRdf(file.name, file.bytes, file.options, sink));
  return absl::InvalidArgumentError(fault.message);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Shapes>> Shapes::Read(std::span<const ShapesFile> files,
                                                           std::span<const Prefix> prefixes) {
  Transaction transaction;
  for (const ShapesFile& file : files) {
    KG_RETURN_IF_ERROR(ReadRdf(file.name, file.bytes, file.options, [&](const Statement& statement) {
      transaction.Add(statement);
      return absl::OkStatus();
    }));
  }
  auto shapes = std::make_shared<Shapes>();
  shapes->graph_ = std::move(transaction).Commit();
  shapes->prefixes_ = prefixes;

  const Compiler trial(*shapes, Snapshot());
  if (const std::optional<ShapeFault>& fault = trial.graph().fault())
    return AtItsPlace(*fault, trial.graph().terms(), files);
  return shapes;
}

}  // namespace kernelgraph::graph::shacl
