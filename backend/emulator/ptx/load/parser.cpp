#include "load/parser.h"

#include <charconv>
#include <format>

#include "load/instruction.h"
#include "load/variables.h"

namespace cuttle::ptx {
namespace {

constexpr U32 kMaxParameterBytes = 32764;

struct FormalParameter {
  std::string_view name;
  U64 bytes = 0;
  U32 alignment = 1;
};

int leadingNumber(std::string_view text) {
  U16 value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

class Parser {
 public:
  Parser(std::string_view text, Program& program) : lexer_(text), program_(program) {}

  void parseModule() {
    parseHeader();
    while (!lexer_.at(TokenKind::End)) {
      if (lexer_.acceptDirective("section")) {
        lexer_.skipPast("}");
      } else if (lexer_.acceptDirective("alias")) {
        parseAlias();
      } else if (!skipAnnotation()) {
        parseDeclaration();
      }
    }
    variables_.finish();
    for (const auto& [alias, target] : aliases_) {
      program_.functions[alias] = program_.functions[target];
    }
  }

 private:
  void parseHeader() {
    if (!lexer_.acceptDirective("version")) lexer_.fail("The text must start with .version.");
    const std::string_view version = lexer_.expect(TokenKind::Number);
    program_.version =
        leadingNumber(version) * 10 + leadingNumber(version.substr(version.find('.') + 1));
    if (!lexer_.acceptDirective("target")) lexer_.fail("A .target must follow the .version.");
    do {
      const std::string_view target = lexer_.expect(TokenKind::Name);
      if (target.starts_with("sm_")) program_.architecture = leadingNumber(target.substr(3));
    } while (lexer_.accept(","));
    if (program_.architecture == 0) lexer_.fail("The .target names no architecture.");
    if (!lexer_.acceptDirective("address_size") || lexer_.integer() != 64) {
      lexer_.fail("The .address_size must be 64.");
    }
  }

  bool skipAnnotation() {
    if (lexer_.acceptDirective("file") || lexer_.acceptDirective("loc")) {
      lexer_.skipLine();
    } else if (lexer_.acceptDirective("pragma")) {
      lexer_.skipPast(";");
    } else {
      return false;
    }
    return true;
  }

  void parseDeclaration() {
    const bool external = lexer_.acceptDirective("extern");
    for (const char* linkage : {"visible", "weak", "common"}) lexer_.acceptDirective(linkage);
    if (!lexer_.at(TokenKind::Directive)) lexer_.unexpected();
    const std::string_view directive = lexer_.peek().text;
    const std::optional<Space> space = spaceNamed(directive);
    const bool outside = symbols_.atModuleScope();
    const bool isFunction = outside && (directive == "entry" || directive == "func");
    if (!space && !isFunction && (outside || directive != "reg")) lexer_.unexpected();
    lexer_.next();
    if (isFunction) {
      parseFunction(directive == "entry");
    } else {
      variables_.parse(space.value_or(Space::Generic), external);
    }
  }

  U32 declaredFunction(std::string_view name) {
    const Symbol* symbol = symbols_.find(name);
    if (symbol == nullptr || symbol->role != Symbol::Role::Function) {
      lexer_.fail(std::format("'{}' is not a function.", name));
    }
    return symbol->place;
  }

  void parseAlias() {
    const U32 alias = declaredFunction(lexer_.expect(TokenKind::Name));
    lexer_.expect(",");
    aliases_.emplace_back(alias, declaredFunction(lexer_.expect(TokenKind::Name)));
    if (program_.functions[alias].isKernel) lexer_.fail("A kernel cannot be an alias.");
    lexer_.expect(";");
  }

  std::vector<FormalParameter> parseParameters() {
    std::vector<FormalParameter> list;
    if (!lexer_.accept("(") || lexer_.accept(")")) return list;
    do {
      if (!lexer_.acceptDirective("param")) lexer_.unexpected();
      const VariableType type = parseVariableType(lexer_);
      const Declarator declarator = parseDeclarator(lexer_, type);
      list.push_back({declarator.name, declarator.bytes, type.alignment});
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return list;
  }

  Extent parseExtent() {
    Extent extent{1, 1, 1};
    for (U32& size : extent) {
      size = lexer_.integerUpTo(~U32{0});
      if (!lexer_.accept(",")) break;
    }
    return extent;
  }

  void parseTuning(Entry& entry) {
    while (lexer_.at(TokenKind::Directive)) {
      if (lexer_.acceptDirective("maxntid")) {
        entry.maxThreads = parseExtent();
      } else if (lexer_.acceptDirective("reqntid")) {
        entry.requiredThreads = parseExtent();
      } else if (lexer_.acceptDirective("maxnreg")) {
        entry.registers = lexer_.integerUpTo(~U32{0});
      } else if (lexer_.acceptDirective("minnctapersm") || lexer_.acceptDirective("maxnctapersm")) {
        lexer_.integer();
      } else if (!lexer_.acceptDirective("noreturn") && !skipAnnotation()) {
        lexer_.unexpected();
      }
    }
  }

  void parseFunction(bool isKernel) {
    const std::vector<FormalParameter> results =
        isKernel ? std::vector<FormalParameter>{} : parseParameters();
    const std::string_view name = lexer_.expect(TokenKind::Name);
    const std::vector<FormalParameter> parameters = parseParameters();
    Entry entry{.name = std::string(name)};
    parseTuning(entry);
    if (symbols_.find(name) == nullptr) {
      symbols_.declare(name, {.role = Symbol::Role::Function, .place = program_.functions.size()});
      program_.functions.push_back({.name = entry.name, .isKernel = isKernel});
    }
    Function& function = program_.functions[declaredFunction(name)];
    if (lexer_.accept(";")) return;
    if (function.defined || function.isKernel != isKernel) {
      lexer_.fail(std::format("'{}' is defined twice.", name));
    }
    function.defined = true;

    lexer_.expect("{");
    Builder builder(function, constants_);
    symbols_.open(builder);
    if (isKernel) {
      declareKernelParameters(parameters, entry);
      entry.function = &function;
      entry.program = &program_;
      program_.entries.push_back(std::move(entry));
    } else {
      function.signature = {declareInFrame(parameters), declareInFrame(results)};
    }
    parseBody(builder);
    builder.finish();
  }

  void declareKernelParameters(const std::vector<FormalParameter>& parameters, Entry& entry) {
    for (const auto& [name, bytes, alignment] : parameters) {
      const U32 offset = alignUp(entry.parameterBytes, alignment);
      if (offset + bytes > kMaxParameterBytes) lexer_.fail("The parameters are too large.");
      entry.parameters.push_back({offset, static_cast<U32>(bytes)});
      entry.parameterBytes = offset + bytes;
      symbols_.declare(name, {.space = Space::Parameter, .place = offset, .bytes = bytes});
    }
  }

  std::vector<Parameter> declareInFrame(const std::vector<FormalParameter>& parameters) {
    std::vector<Parameter> places;
    for (const auto& [name, bytes, alignment] : parameters) {
      const U32 offset = symbols_.allocateInFrame(bytes, alignment);
      places.push_back({offset, static_cast<U32>(bytes)});
      symbols_.declare(
          name, {.space = Space::Parameter, .inFrame = true, .place = offset, .bytes = bytes});
    }
    return places;
  }

  void parseBody(Builder& builder) {
    while (!symbols_.atModuleScope()) {
      if (lexer_.accept("{")) {
        symbols_.open(builder);
      } else if (lexer_.accept("}")) {
        symbols_.close();
      } else if (lexer_.at(TokenKind::Directive)) {
        if (!skipAnnotation()) parseDeclaration();
      } else if (lexer_.accept("@")) {
        parseGuarded(builder);
      } else if (!lexer_.accept(";")) {
        const std::string_view name = lexer_.expect(TokenKind::Name);
        builder.setLine(lexer_.line());
        if (lexer_.accept(":")) {
          parseLabelled(name, builder);
        } else {
          Instruction(name, lexer_, symbols_, builder, program_).decode();
        }
      }
    }
  }

  // A guard is a branch around its instruction, so no step needs to know about guards.
  void parseGuarded(Builder& builder) {
    const bool inverted = lexer_.accept("!");
    const Symbol* guard = symbols_.find(lexer_.expect(TokenKind::Name));
    if (guard == nullptr || guard->type.kind != Kind::Predicate) {
      lexer_.fail("A guard must be a predicate.");
    }
    builder.setLine(lexer_.line());
    const BlockId guarded = builder.newBlock();
    const BlockId after = builder.newBlock();
    builder.branch(guard->values[0], inverted ? after : guarded, inverted ? guarded : after);
    builder.enter(guarded);
    Instruction(lexer_.expect(TokenKind::Name), lexer_, symbols_, builder, program_).decode();
    builder.enter(after);
  }

  void parseLabelled(std::string_view name, Builder& builder) {
    if (lexer_.acceptDirective("callprototype") || lexer_.acceptDirective("calltargets")) {
      lexer_.skipPast(";");
      symbols_.declare(name, {.role = Symbol::Role::Prototype});
    } else if (lexer_.acceptDirective("branchtargets")) {
      symbols_.declare(name,
                       {.role = Symbol::Role::BranchTable, .place = symbols_.branchTables.size()});
      std::vector<BlockId>& table = symbols_.branchTables.emplace_back();
      do {
        table.push_back(symbols_.label(lexer_.expect(TokenKind::Name)));
      } while (lexer_.accept(","));
      lexer_.expect(";");
    } else {
      builder.enter(symbols_.defineLabel(name));
    }
  }

  Lexer lexer_;
  Program& program_;
  Symbols symbols_{lexer_};
  ConstantPool constants_{program_};
  VariableParser variables_{lexer_, symbols_, program_};
  std::vector<std::pair<U32, U32>> aliases_;
};

}  // namespace

void parse(std::string_view text, Program& program) { Parser(text, program).parseModule(); }

}  // namespace cuttle::ptx
