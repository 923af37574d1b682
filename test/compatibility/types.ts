import { fileURLToPath } from "node:url";
import { API, SymbolFlags } from "typescript/sync";

const ENTRIES = { tuttiflow: "index.ts", "tuttiflow/planner": "planner/index.ts" };

const fileOf = (entry) => fileURLToPath(new URL(`../../src/${entry}`, import.meta.url));
const isForeign = ({ declarations }) =>
  declarations.length > 0 && declarations.every(({ path }) => /node_modules|bundled:/.test(path));

/** Spells out each of our named types once, when it is first reached. */
class Speller {
  lines = new Set();
  reached = new Set();

  constructor(checker) {
    this.checker = checker;
  }

  declare(symbol) {
    if (this.reached.has(symbol)) return;
    this.reached.add(symbol);
    const { checker } = this;
    if (symbol.flags & SymbolFlags.Type) this.expand(checker.getDeclaredTypeOfSymbol(symbol), symbol.name);
    if (symbol.flags & SymbolFlags.Value) this.expand(checker.getTypeOfSymbol(symbol), symbol.name);
  }

  spell(type, path, isOptional = false) {
    const { checker } = this;
    const [alias, symbol] = [type.getAliasSymbol(), type.getSymbol()];
    const isDeclared = symbol?.flags & (SymbolFlags.Interface | SymbolFlags.Class);
    const named = alias && !isForeign(alias) ? alias : isDeclared && symbol;
    if (checker.isArrayType(type)) return this.spell(checker.getTypeArguments(type)[0], `${path}[]`);
    const constraint = type.isTypeParameter() && checker.getConstraintOfTypeParameter(type);
    if (constraint) return this.spell(constraint, path);
    if (!named) return this.expand(type, path, isOptional);
    if (!isForeign(named)) this.declare(named);
    const isHolder = /^(Promise|ArrayLike)$|Iterable/.test(named.name);
    if (isHolder) this.spell(checker.getTypeArguments(type)[0], `${path}<${named.name}>`);
    else this.lines.add(`${path}: ${named.name}`);
  }

  expand(type, path, isOptional = false) {
    const before = this.lines.size;
    if (type.isUnionType()) {
      for (const member of type.getTypes()) this.spell(member, path + this.caseOf(member), isOptional);
      return;
    }
    if ((type.isObjectType() || type.isIntersectionType()) && !type.isTupleType()) this.members(type, path);
    const text = this.checker.typeToString(type).replace(/^(true|false)$/, "boolean");
    if (this.lines.size === before && !(isOptional && text === "undefined"))
      this.lines.add(`${path}: ${text}`);
  }

  caseOf(type) {
    if (!(type.isObjectType() || type.isIntersectionType()) || type.isClassOrInterface()) return "";
    const tag = type.getProperty("type");
    const tagType = tag && this.checker.getTypeOfSymbol(tag).getNonNullableType();
    const literals = tagType?.isUnionType() ? tagType.getTypes() : [tagType ?? []].flat();
    const [first] = literals
      .flatMap((literal) => (literal.isStringLiteralType() ? literal.value : []))
      .sort();
    return first ? `|${first}` : "";
  }

  members(type, path) {
    const { checker } = this;
    for (const member of type.getProperties()) {
      if (isForeign(member) || /^(prototype$|__@)/.test(member.name)) continue;
      const isOptional = (member.flags & SymbolFlags.Optional) !== 0;
      this.spell(
        checker.getTypeOfSymbol(member),
        `${path}.${member.name}${isOptional ? "?" : ""}`,
        isOptional,
      );
    }
    for (const { keyType, valueType } of type.getIndexInfos())
      this.spell(valueType, `${path}[${checker.typeToString(keyType)}]`);
    const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
    for (const [overload, signature] of signatures.entries()) {
      const call = overload === 0 ? path : `${path}#${overload + 1}`;
      for (const [index, parameter] of signature.getParameters().entries()) {
        const isOptional = checker.isOptionalParameter(parameter.declarations[0].resolve());
        this.spell(
          checker.getTypeOfSymbol(parameter),
          `${call}(${index + 1}${isOptional ? "?" : ""})`,
          isOptional,
        );
      }
      this.spell(signature.getReturnType(), `${call}()`);
    }
  }
}

/** A line for each member that a program can reach from the exports. `f(2?)` is a second, optional argument. */
export function publicTypes() {
  const api = new API({ cwd: fileOf("..") });
  try {
    const [{ program, checker }] = api
      .createSnapshot({ openProjects: [fileOf("../tsconfig.build.json")] })
      .getProjects();
    const speller = new Speller(checker);
    for (const [entry, file] of Object.entries(ENTRIES)) {
      for (const symbol of checker.getExportsOfModule(
        checker.getSymbolAtLocation(program.getSourceFile(fileOf(file))),
      )) {
        speller.lines.add(`export ${entry} ${symbol.name}`);
        speller.declare(symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
      }
    }
    return [...speller.lines];
  } finally {
    api.close();
  }
}
