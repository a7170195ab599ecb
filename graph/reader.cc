#include "graph/reader.h"

#include <absl/strings/ascii.h>
#include <serd/serd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <vector>

#include "base/problem.h"
#include "base/status.h"
#include "base/string_map.h"
#include "base/strings.h"
#include "base/text.h"
#include "graph/iri.h"

namespace kernelgraph::graph {
namespace {

constexpr size_t kPageSize = 4096;

// Text made safe for Serd 0.30.
//
// That version recurses without limit, reads `1.` at the end of a statement as a string, misses an
// escape after a quote in a long string, and merges the blank nodes `_:b1` and `_:B1`. One scan
// rejects the first, and inserts a byte that means nothing in Turtle to avoid each of the others.
// It knows just enough of the grammar to tell tokens from strings, IRIs and comments.
class SerdInput {
 public:
  SerdInput(std::string_view file, std::string_view text, Syntax syntax)
      : file_(file), text_(text), turtle_(syntax == Syntax::kTurtle) {}

  // The text ends with a page of white space, so Serd reaches its last page only by reading all else.
  absl::StatusOr<std::string> Prepare() {
    while (at_ < text_.size()) KG_RETURN_IF_ERROR(ScanToken());
    safe_.reserve(text_.size() + inserted_.size() + kPageSize);
    return std::move(safe_.append(text_.substr(copied())).append(kPageSize, '\n'));
  }

  // Where a byte of the prepared text stood in the original.
  Position PositionOf(size_t offset) const {
    return PositionAt(text_, offset - (std::ranges::lower_bound(inserted_, offset) - inserted_.begin()));
  }

 private:
  char Peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  size_t copied() const { return safe_.size() - inserted_.size(); }

  void Insert(size_t before, char byte) {
    safe_.append(text_.substr(copied(), before - copied()));
    inserted_.push_back(safe_.size());
    safe_.push_back(byte);
  }

  static bool InName(char byte) {
    return absl::ascii_isalnum(byte) || (byte & 0x80) != 0 || byte == '_' || byte == '-' || byte == ':' ||
           byte == '%' || byte == '\\';
  }

  absl::Status ScanToken() {
    const char byte = Peek();
    // Serd reads N-Triples with its Turtle parser, and lets these through.
    if (!turtle_ && std::string_view("[(;,").find(byte) != std::string_view::npos) {
      return Reject(fmt::format("`{}` is Turtle, not N-Triples; name the file .ttl", byte));
    }
    if (byte == '\0') return Reject("a NUL byte");
    if ((byte == '[' || byte == '(') && ++depth_ > kMaxRdfDepth) {
      return Reject(fmt::format("nested more than {} deep", kMaxRdfDepth));
    }
    if ((byte == ']' || byte == ')') && depth_ > 0) --depth_;

    if (byte == '#') {
      at_ = text_.find_first_of("\r\n", at_);
    } else if (byte == '<') {
      at_ = text_.find('>', at_);
    } else if (byte == '"' || byte == '\'') {
      ScanString(byte);
    } else if (absl::ascii_isdigit(byte)) {
      ScanDigits();
    } else if (InName(byte) && byte != '-') {
      ScanName();
    } else {
      ++at_;
    }
    return absl::OkStatus();
  }

  void ScanString(char quote) {
    const auto at_three_quotes = [&] { return Peek() == quote && Peek(1) == quote && Peek(2) == quote; };
    const bool is_long = at_three_quotes();
    at_ += is_long ? 3 : 1;
    while (at_ < text_.size() && !(is_long ? at_three_quotes() : Peek() == quote)) {
      if (Peek() == quote) Insert(at_, '\\');
      at_ += Peek() == '\\' ? 2 : 1;
    }
    at_ += is_long ? 3 : 1;
  }

  void ScanDigits() {
    while (absl::ascii_isdigit(Peek())) ++at_;
    const bool exponent = (Peek(1) == 'e' || Peek(1) == 'E') &&
                          (absl::ascii_isdigit(Peek(2)) || Peek(2) == '+' || Peek(2) == '-');
    if (Peek() == '.' && !absl::ascii_isdigit(Peek(1)) && !exponent) Insert(at_, ' ');
  }

  void ScanName() {
    // Serd names its own nodes b1, b2 and so on. Labels that could meet those, or each other once
    // marked, get a mark in front.
    if (turtle_ && Peek() == '_' && Peek(1) == ':' && (Peek(2) == 'b' || Peek(2) == 'B' || Peek(2) == 'x')) {
      Insert(at_ + 2, 'x');
    }
    while (InName(Peek()) || Peek() == '.') at_ += Peek() == '\\' ? 2 : 1;
  }

  absl::Status Reject(std::string_view cause) const {
    return InputError(file_, PositionAt(text_, at_), cause);
  }

  std::string_view file_;
  std::string_view text_;
  bool turtle_;
  size_t at_ = 0;
  size_t depth_ = 0;
  std::string safe_;
  std::vector<size_t> inserted_;  // offsets in safe_, rising
};

// A long prefix that is used often is how a small file could fill the memory.
constexpr size_t kFreeIriBytes = size_t{64} << 20;
constexpr size_t kMaxIriGrowth = 16;

std::string_view TextOf(const SerdNode& node) {
  return {reinterpret_cast<const char*>(node.buf), node.n_bytes};
}

// One run of Serd over a text.
class ReadPass {
 public:
  ReadPass(std::string_view text, const ReadOptions& options, StatementSink sink)
      : text_(text), options_(options), sink_(std::move(sink)), base_(options.base_iri) {}

  // The first error. With pages of one byte, error_offset() then tells where Serd stood.
  absl::Status Run(size_t page_size) {
    const std::unique_ptr<SerdReader, decltype(&serd_reader_free)> reader(
        serd_reader_new(options_.syntax == Syntax::kTurtle ? SERD_TURTLE : SERD_NTRIPLES, this, nullptr,
                        OnBase, OnPrefix, OnStatement, nullptr),
        serd_reader_free);
    serd_reader_set_strict(reader.get(), true);
    serd_reader_set_error_sink(reader.get(), OnError, this);
    const SerdStatus status = serd_reader_read_source(
        reader.get(), Supply, [](void*) { return 0; }, this, nullptr, page_size);
    // Some faults make Serd stop without a word.
    if (status > SERD_FAILURE || !exhausted_) Note(InvalidArgument("invalid syntax"));
    return error_;
  }

  size_t error_offset() const { return error_offset_; }

 private:
  static ReadPass& Of(void* handle) { return *static_cast<ReadPass*>(handle); }

  static size_t Supply(void* buffer, size_t /*size*/, size_t count, void* handle) {
    ReadPass& pass = Of(handle);
    const size_t copied = pass.text_.copy(static_cast<char*>(buffer), count, pass.supplied_);
    pass.supplied_ += copied;
    pass.exhausted_ = copied < count;
    return copied;
  }

  static SerdStatus OnError(void* handle, const SerdError* error) {
    std::array<char, 200> message{};
    std::vsnprintf(message.data(), message.size(), error->fmt, *error->args);
    return Of(handle).Note(InvalidArgument("{}", Printable(Trim(message.data()))));
  }

  static SerdStatus OnBase(void* handle, const SerdNode* iri) {
    ReadPass& pass = Of(handle);
    return pass.Note(pass.Define(pass.base_, *iri));
  }

  static SerdStatus OnPrefix(void* handle, const SerdNode* name, const SerdNode* iri) {
    ReadPass& pass = Of(handle);
    return pass.Note(pass.Define(pass.prefixes_[TextOf(*name)], *iri));
  }

  static SerdStatus OnStatement(void* handle, SerdStatementFlags /*flags*/, const SerdNode* graph,
                                const SerdNode* subject, const SerdNode* predicate, const SerdNode* object,
                                const SerdNode* datatype, const SerdNode* language) {
    ReadPass& pass = Of(handle);
    if (graph != nullptr) pass.Note(InvalidArgument("named graphs are not Turtle"));
    return pass.Note(pass.error_.ok() ? pass.Emit(*subject, *predicate, *object, datatype, language)
                                      : pass.error_);
  }

  SerdStatus Note(absl::Status status) {
    if (status.ok()) return SERD_SUCCESS;
    if (error_.ok()) {
      error_ = std::move(status);
      error_offset_ = supplied_ == 0 ? 0 : supplied_ - 1;
    }
    return SERD_ERR_BAD_SYNTAX;
  }

  absl::Status Define(std::string& target, const SerdNode& iri) {
    std::string storage;
    KG_ASSIGN_OR_RETURN(target, Expand(iri, storage));
    return absl::OkStatus();
  }

  absl::Status Emit(const SerdNode& subject, const SerdNode& predicate, const SerdNode& object,
                    const SerdNode* datatype, const SerdNode* language) {
    Statement statement;
    KG_ASSIGN_OR_RETURN(statement.subject, Convert(subject, storage_[0]));
    KG_ASSIGN_OR_RETURN(statement.predicate, Convert(predicate, storage_[1]));
    KG_ASSIGN_OR_RETURN(statement.object, Convert(object, storage_[2]));
    if (language != nullptr) {
      statement.object.language = TextOf(*language);
      if (TextOf(*language).ends_with('-')) return InvalidArgument("a language tag cannot end with `-`");
    }
    if (datatype != nullptr) {
      KG_ASSIGN_OR_RETURN(statement.object.datatype, Expand(*datatype, storage_[2]));
    }
    return sink_(statement);
  }

  absl::StatusOr<Term> Convert(const SerdNode& node, std::string& storage) {
    if (!IsUtf8(TextOf(node))) return InvalidArgument("an escape is not a character");
    if (node.type == SERD_LITERAL) return Term::Literal(TextOf(node));
    if (node.type == SERD_BLANK)
      return Term::Blank(storage.assign(options_.blank_prefix).append(TextOf(node)));
    KG_ASSIGN_OR_RETURN(const std::string_view iri, Expand(node, storage));
    return Term::Iri(iri);
  }

  absl::StatusOr<std::string_view> Expand(const SerdNode& node, std::string& storage) {
    std::string_view iri = TextOf(node);
    if (node.type == SERD_CURIE) {
      const size_t colon = iri.find(':');
      if (colon == std::string_view::npos) return InvalidArgument("expected an IRI, found {}", Quoted(iri));
      const std::string* prefix = FindOrNull(prefixes_, iri.substr(0, colon));
      if (prefix == nullptr) return InvalidArgument("the prefix of {} is not declared", Quoted(iri));
      iri = storage.assign(*prefix).append(iri.substr(colon + 1));
    } else if (!HasScheme(iri)) {
      if (base_.empty()) return InvalidArgument("the IRI {} is relative, and there is no base", Quoted(iri));
      iri = storage = ResolveIri(base_, iri);
    }
    iri_bytes_ += iri.size();
    if (iri_bytes_ > kFreeIriBytes + kMaxIriGrowth * text_.size()) {
      return InvalidArgument("written out, the IRIs have more than {} MiB and {} times the file's size",
                             kFreeIriBytes >> 20, kMaxIriGrowth);
    }
    if (!IsWritableIri(iri))
      return InvalidArgument("the IRI {} has a character that IRIs cannot", Quoted(iri));
    return iri;
  }

  std::string_view text_;
  const ReadOptions& options_;
  StatementSink sink_;
  size_t supplied_ = 0;
  size_t iri_bytes_ = 0;
  bool exhausted_ = false;
  std::string base_;
  StringMap<std::string> prefixes_;
  std::array<std::string, 3> storage_;
  absl::Status error_;
  size_t error_offset_ = 0;
};

}  // namespace

absl::Status ReadRdf(std::string_view file, std::string_view bytes, const ReadOptions& options,
                     const StatementSink& sink) {
  KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(file, bytes));
  SerdInput input(file, text, options.syntax);
  KG_ASSIGN_OR_RETURN(const std::string safe, input.Prepare());

  size_t accepted = 0;
  ReadPass first(safe, options, [&](const Statement& statement) {
    if (accepted == kMaxTriples) return absl::ResourceExhaustedError("");
    KG_RETURN_IF_ERROR(sink(statement));
    ++accepted;
    return absl::OkStatus();
  });
  const absl::Status error = first.Run(kPageSize);
  if (error.ok()) return absl::OkStatus();
  if (accepted == kMaxTriples)
    return InputError(file, {}, fmt::format("has more than {}; split it", Counted(kMaxTriples, "triple")));

  // Serd tells its callbacks no position. Reading byte by byte shows it, but is too slow for every file.
  ReadPass again(safe, options, [&](const Statement&) { return accepted-- == 0 ? error : absl::OkStatus(); });
  const absl::Status placed = again.Run(1);
  return InputError(file, input.PositionOf(again.error_offset()), MessageOf(placed.ok() ? error : placed));
}

}  // namespace kernelgraph::graph
