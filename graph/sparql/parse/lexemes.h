// The terminals of the SPARQL 1.1 grammar (section 19.8), for PEGTL.
//
// As in Turtle and SPARQL 1.2, an escape such as \u0022 stands for a character of the token that it is
// in. It cannot end a string, so text that a client has escaped stays text.
#pragma once

#include <tao/pegtl.hpp>

namespace kernelgraph::graph::sparql::lexeme {

// NOLINTNEXTLINE(google-build-using-namespace): a grammar is unreadable otherwise.
using namespace tao::pegtl;

// No-break and zero-width spaces come along when a query is copied from a page or a chat.
struct Space : star<sor<one<' ', '\t', '\n', '\r'>, utf8::one<0xA0, 0x200B>,
                        seq<one<'#'>, star<not_one<'\n', '\r'>>>>> {};

struct CodePoint : seq<one<'\\'>, sor<seq<one<'u'>, rep<4, xdigit>>, seq<one<'U'>, rep<8, xdigit>>>> {};

struct NameStart : sor<alpha,
                       utf8::ranges<0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x2FF, 0x370, 0x37D, 0x37F, 0x1FFF, 0x200C,
                                    0x200D, 0x2070, 0x218F, 0x2C00, 0x2FEF, 0x3001, 0xD7FF, 0xF900, 0xFDCF,
                                    0xFDF0, 0xFFFD, 0x10000, 0xEFFFF>,
                       CodePoint> {};
struct LabelStart : sor<NameStart, one<'_'>, digit> {};
struct VariableChar : sor<LabelStart, utf8::ranges<0x300, 0x36F, 0x203F, 0x2040, 0xB7>> {};
struct NameChar : sor<VariableChar, one<'-'>> {};

// Dots may stand inside a name, but not at its end.
template <typename First, typename Other>
struct Dotted : seq<First, star<star<one<'.'>>, Other>> {};

struct LocalEscape : sor<seq<one<'%'>, xdigit, xdigit>,
                         seq<one<'\\'>, one<'_', '~', '.', '-', '!', '$', '&', '\'', '(', ')', '*', '+', ',',
                                            ';', '=', '/', '?', '#', '@', '%'>>> {};
struct Namespace : seq<opt<Dotted<NameStart, NameChar>>, one<':'>> {};
struct PrefixedName
    : seq<Namespace,
          opt<Dotted<sor<LabelStart, one<':'>, LocalEscape>, sor<NameChar, one<':'>, LocalEscape>>>> {};
struct BlankLabel : seq<string<'_', ':'>, Dotted<LabelStart, NameChar>> {};
struct Variable : seq<one<'?', '$'>, LabelStart, star<VariableChar>> {};

struct IriChar : seq<not_at<one<'<', '>', '"', '{', '}', '|', '^', '`', '\\'>>, utf8::not_range<0x00, 0x20>> {
};
struct Iri : seq<one<'<'>, star<sor<IriChar, CodePoint>>, one<'>'>> {};

struct Escape : sor<seq<one<'\\'>, one<'t', 'b', 'n', 'r', 'f', '\\', '"', '\''>>, CodePoint> {};
template <char Quote>
struct ShortString : seq<one<Quote>, star<sor<not_one<Quote, '\\', '\n', '\r'>, Escape>>, one<Quote>> {};
template <char Quote>
struct LongString : seq<three<Quote>, until<three<Quote>, sor<not_one<'\\'>, Escape>>> {};
struct String : sor<LongString<'"'>, LongString<'\''>, ShortString<'"'>, ShortString<'\''>> {};
struct Language : seq<one<'@'>, plus<alpha>, star<one<'-'>, plus<alnum>>> {};

struct Sign : opt<one<'+', '-'>> {};
struct Digits : plus<digit> {};
struct Integer : seq<Sign, Digits> {};
struct Decimal : seq<Sign, star<digit>, one<'.'>, Digits> {};
struct Double
    : seq<Sign, sor<seq<Digits, opt<one<'.'>, star<digit>>>, seq<one<'.'>, Digits>>, one<'e', 'E'>, Integer> {
};

// The longest token wins: `?x` is a variable, `+1` a number and `<?a&&?b>` an IRI.
struct Repetition
    : sor<one<'*'>, seq<not_at<Variable>, one<'?'>>, seq<not_at<sor<Integer, Decimal>>, one<'+'>>> {};
struct Comparison : seq<not_at<Iri>, sor<one<'='>, string<'!', '='>, seq<one<'<', '>'>, opt<one<'='>>>>> {};

// HAVING and VALUES are the only other words that may stand before a bracket where a call could.
struct FunctionName : seq<not_at<sor<TAO_PEGTL_ISTRING("HAVING"), TAO_PEGTL_ISTRING("VALUES")>>, alpha,
                          star<identifier_other>, at<Space, one<'('>>> {};

}  // namespace kernelgraph::graph::sparql::lexeme
