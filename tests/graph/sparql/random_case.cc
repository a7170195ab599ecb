#include "random_case.h"

#include <fmt/core.h>

#include <random>

namespace kernelgraph::graph::sparql {
namespace {

// Every draw is a statement of its own: the order in which arguments are evaluated is open.
class CaseMaker {
 public:
  CaseMaker(uint64_t seed, int links) : random_(seed), links_(links) {}

  RandomCase Make() {
    RandomCase made;
    for (int graph = 0; graph < 3; ++graph) made.graphs.push_back(Graph());
    made.query = Fill("%S", 3);
    return made;
  }

 private:
  size_t Below(size_t count) { return random_() % count; }
  std::string_view Any(std::initializer_list<std::string_view> choices) {
    return choices.begin()[Below(choices.size())];
  }

  std::string Graph() {
    std::string turtle;
    for (int link = 0; link < links_; ++link) turtle += Fill("%n :p %n . %n :q %c . %n :r %l .\n", 0);
    return turtle;
  }

  // Replaces each % and letter with a random text of that sort.
  std::string Fill(std::string_view form, int depth) {
    std::string text;
    for (size_t at = 0; at < form.size(); ++at) {
      text += form[at] == '%' ? Expand(form[++at], depth) : std::string(1, form[at]);
    }
    return text;
  }

  std::string Expand(char sort, int depth) {
    switch (sort) {
      case 'n':
        return fmt::format(":n{}", Below(links_ * 2 / 3));
      case 'l':
        return std::string(
            Any({"0", "1", "2", "-3", "1.5", "0.5e0", "2.5e0", "'a'", "'ab'", "'a'@en", "true"}));
      case 'c':
        return Fill(Any({"%n", "%l"}), 0);
      case 'v':
        return std::string(Any({"?a", "?a", "?b", "?b", "?c", "?d"}));
      case 'w':  // no pattern binds it but one BIND or AS
        return fmt::format("?w{}", ++assigned_);
      case 'x':
        return Below(4) == 0 && assigned_ > 0 ? fmt::format("?w{}", 1 + Below(assigned_)) : Fill("%v", 0);
      case 'u':
        return Fill(Any({"%n", "%c", "UNDEF"}), 0);
      case 'T':
        return Fill(
            Any({"%v :p %v .", "%v :p %v .", "%v :q %v .", "%v :r %v .", "%v :p %n .", "%n :q %v .",
                 "%v :r %l .", "%v ?p %v .", "?a :p ?b . ?b :r ?c .", "?a :q ?c . ?a :p ?b . ?b :r ?d ."}),
            0);
      case 'P':
        return PathText(depth);
      case 'E':
        return ExpressionText(depth);
      case 'G':
        return GroupText(depth);
      default:
        return SelectText(depth);
    }
  }

  std::string PathText(int depth) {
    if (depth <= 0) return std::string(Any({":p", ":p", ":q", "^:p", "!:p", "!(:q|^:r)"}));
    return Fill(Any({"(%P/%P)", "(%P|%P)", "(%P)*", "(%P)+", "(%P)?", "^(%P)", "%P"}), depth - 1);
  }

  std::string ExpressionText(int depth) {
    if (depth <= 0) return Fill(Any({"%x", "%x", "%c"}), 0);
    return Fill(Any({"(%x = %c)",
                     "(%x != %x)",
                     "(%x < %l)",
                     "(%l <= %x)",
                     "(%E > %E)",
                     "(%E = %E)",
                     "(%E + %E)",
                     "(%x * %l)",
                     "(%x - %x)",
                     "(%x / 2)",
                     "(%E && %E)",
                     "(%E || %E)",
                     "(!%E)",
                     "BOUND(%x)",
                     "(!BOUND(%x))",
                     "(%x IN (%n, %c))",
                     "(%x NOT IN (%n))",
                     "COALESCE(%E, %c)",
                     "IF(%E, %x, %c)",
                     "isIRI(%x)",
                     "isNumeric(%x)",
                     "sameTerm(%x, %x)",
                     "STRSTARTS(%x, 'a')",
                     "REGEX(%x, '^a.')",
                     "EXISTS %G",
                     "NOT EXISTS %G",
                     "EXISTS %G",
                     "NOT EXISTS %G"}),
                depth - 1);
  }

  std::string GroupText(int depth) {
    std::string text = "{ ";
    for (size_t parts = 1 + Below(3); parts > 0; --parts) {
      const bool plain = depth <= 0 || Below(3) == 0 || (text.size() == 2 && Below(4) != 0);
      const std::string_view form =
          plain ? "%T"
                : Any({"OPTIONAL %G", "OPTIONAL %G", "MINUS %G", "%G UNION %G", "%G", "FILTER (%E)",
                       "FILTER (%E)", "FILTER (%E)", "BIND (%E AS %w)", "{ BIND (%c AS %v) }",
                       "VALUES %v { %u %u }", "VALUES (?a ?c) { (%u %u) (%u %u) (%u %u) (%u %u) (%u %u) }",
                       "GRAPH :g1 %G", "GRAPH ?g %G", "{ %S }", "FILTER (%v = %v)",
                       "%v :q ?e . FILTER (?e = %v)", "%v %P %v .", "%v %P %n ."});
      const bool is_expression = form.starts_with("FILTER") || form.starts_with("BIND");
      text += Fill(form, is_expression ? depth : depth - 1) + " ";
    }
    return text + "}";
  }

  // An order with no ties between different rows, and the same in every engine.
  std::string TotalOrder() {
    std::string order = Fill(Any({" ORDER BY", " ORDER BY (?a + 0)", " ORDER BY DESC(?b * 2)"}), 0);
    for (const std::string_view variable : {"?a", "?b"}) {
      order +=
          fmt::format(" {1}(xsd:string({0})) STR(DATATYPE({0})) LANG({0})", variable, Any({"ASC", "DESC"}));
    }
    return order + std::string(Any({" LIMIT 3", " LIMIT 2 OFFSET 1", " OFFSET 2", " LIMIT 0"}));
  }

  std::string SelectText(int depth) {
    const std::string where = GroupText(depth);
    const std::string aggregate =
        Fill(Any({"COUNT(*)", "COUNT(%v)", "COUNT(DISTINCT %v)", "SUM(%v)", "AVG(%v)", "SUM(DISTINCT %v)",
                  "MIN(STR(DATATYPE(%v)))", "MAX(xsd:double(%v))", "STRLEN(GROUP_CONCAT(xsd:string(%v)))",
                  "COUNT(DISTINCT *)"}),
             0);
    switch (Below(8)) {
      case 0:
        return "SELECT DISTINCT ?a ?c " + where;
      case 1:
        return Fill(Any({"SELECT ?a ?b ", "SELECT DISTINCT ?a ?b "}), 0).append(where).append(TotalOrder());
      case 2:
        return fmt::format("SELECT ?a ({} AS {}) {} GROUP BY ?a", aggregate, Fill("%w", 0), where) +
               std::string(Any({"", "", " HAVING (COUNT(*) > 1)"}));
      case 3:
        return fmt::format("SELECT ({} AS {}) {}", aggregate, Fill("%w", 0), where);
      case 4:
        return "SELECT ?a ?b ?d " + where + Fill(" VALUES ?b { %u %n }", 0);
      default:
        return "SELECT * " + where;
    }
  }

  std::mt19937_64 random_;
  int links_;
  size_t assigned_ = 0;
};

}  // namespace

RandomCase MakeRandomCase(uint64_t seed, int links) { return CaseMaker(seed, links).Make(); }

}  // namespace kernelgraph::graph::sparql
