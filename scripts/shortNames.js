// An app's minifier cannot shorten the names of members, since it does not know which are internal. The build does so
// for the code that every app loads, and then checks the types again.
import ts from "typescript";

const RENAMED = /src\/(picking|queries|accel|scene|babylon|baked|bvh|device\/cpu)\//;
const ENTRIES = /src\/(pure|device\/index)\.ts$/;

const isPrivate = (node) => (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private) !== 0;
const isInternal = (node) =>
  isPrivate(node) || ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal");
const isMember = (node) => ts.isClassElement(node) || ts.isParameterPropertyDeclaration(node, node.parent);

function forEachNode(node, visit) {
  visit(node);
  ts.forEachChild(node, (child) => forEachNode(child, visit));
}

/** The names of all members that users can reach from the entry points. */
function publicNames(files, checker) {
  const names = new Set();
  const seen = new Set();
  const follow = (symbol) => {
    const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    for (const node of target.declarations ?? []) if (files.includes(node.getSourceFile())) visit(node);
  };
  const visit = (node) => {
    if (seen.has(node) || ts.isBlock(node) || isInternal(node)) return;
    seen.add(node);
    if (isMember(node)) names.add(node.name?.text);
    const name =
      node.typeName ?? (ts.isExpressionWithTypeArguments(node) || ts.isNewExpression(node) ? node.expression : null);
    if (name) follow(checker.getSymbolAtLocation(name));
    ts.forEachChild(node, visit);
  };
  for (const file of files.filter(({ fileName }) => ENTRIES.test(fileName))) {
    checker.getExportsOfModule(checker.getSymbolAtLocation(file)).forEach(follow);
  }
  return names;
}

/** The names by which a member of a class may be reached unseen: through an interface, an object or a string. */
function structuralNames(file, checker) {
  const names = [];
  forEachNode(file, (node) => {
    if (ts.isStringLiteral(node)) names.push(node.text);
    if (ts.isTypeElement(node) || ts.isObjectLiteralElement(node))
      names.push(isMember(node) && ts.isClassLike(node.parent) ? null : node.name?.text);
    if (ts.isExpressionWithTypeArguments(node)) {
      const isForeign = ({ declarations }) => !RENAMED.test(declarations[0].getSourceFile().fileName);
      names.push(
        ...checker
          .getTypeAtLocation(node)
          .getProperties()
          .filter(isForeign)
          .map(({ name }) => name),
      );
    }
  });
  return names;
}

/**
 * A to Z, then a capital and a small letter. No real member starts with a capital and is so short. Neighbours share
 * their first letters, which compresses best.
 */
function capitals(number, joint) {
  if (number < 26) return String.fromCharCode(65 + number);
  return capitals(Math.floor(number / 26) - 1, joint) + joint + String.fromCharCode(97 + (number % 26));
}

function depthOf({ symbol }, checker) {
  const [base] = checker.getBaseTypes(checker.getDeclaredTypeOfSymbol(symbol));
  return base?.symbol.flags & ts.SymbolFlags.Class ? 1 + depthOf(base, checker) : 0;
}

/** By declaration. Private members are numbered in each class, which compresses best; others in the whole program. */
function chooseNames(files, checker) {
  const structural = new Map(files.map((file) => [file, structuralNames(file, checker)]));
  const near = files.filter(({ fileName }) => !/src\/(effects|render|shader)\//.test(fileName));
  const kept = new Set([...publicNames(files, checker), ...near.flatMap((file) => structural.get(file))]);
  const shared = new Map();
  const names = new Map();
  const numberOf = (known, name) => (known.has(name) ? known : known.set(name, known.size)).get(name);
  for (const file of files.filter(({ fileName }) => RENAMED.test(fileName))) {
    forEachNode(file, (node) => {
      if (!ts.isClassLike(node)) return;
      const own = new Map();
      // A class must not hide a private member of its base.
      const prefix = "$".repeat(depthOf(checker.getTypeAtLocation(node), checker));
      for (const member of node.members.flatMap((one) => (ts.isConstructorDeclaration(one) ? one.parameters : one))) {
        const name = isMember(member) && member.name?.text;
        if (name && isPrivate(member)) {
          if (!structural.get(file).includes(name)) names.set(member, prefix + capitals(numberOf(own, name), "$"));
        } else if (name && !kept.has(name)) names.set(member, capitals(numberOf(shared, name) + 26, ""));
      }
    });
  }
  return names;
}

/** A program like `program`, with short names. Throws if a member has been missed. */
export function withShortNames(program) {
  const checker = program.getTypeChecker();
  const files = program.getRootFileNames().map((name) => program.getSourceFile(name));
  const names = chooseNames(files, checker);
  const rename = (file) => {
    const edits = [];
    forEachNode(file, (node) => {
      if (!ts.isIdentifier(node)) return;
      const { parent } = node;
      const isShorthand =
        ts.isBindingElement(parent) &&
        ts.isObjectBindingPattern(parent.parent) &&
        !parent.propertyName &&
        parent.name === node;
      const symbol = isShorthand
        ? checker.getTypeAtLocation(parent.parent).getProperty(node.text)
        : checker.getSymbolAtLocation(node);
      const short = names.get(symbol?.declarations?.[0]);
      if (short) edits.push([node.getStart(), node.end, isShorthand ? `${short}: ${node.text}` : short]);
    });
    return edits.reduceRight((text, [start, end, name]) => text.slice(0, start) + name + text.slice(end), file.text);
  };
  const options = program.getCompilerOptions();
  const host = ts.createCompilerHost(options);
  host.getSourceFile = (name, version) => {
    const file = program.getSourceFile(name);
    return files.includes(file) ? ts.createSourceFile(name, rename(file), version) : file;
  };
  const renamed = ts.createProgram(program.getRootFileNames(), options, host);
  const problems = renamed.getSemanticDiagnostics();
  if (problems.length > 0) throw new Error(ts.formatDiagnostics(problems, host));
  return renamed;
}
