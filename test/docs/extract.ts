// Turns the ```ts and ```js blocks of a page into one program, in which a block sees what those above it declare.
// A comment on the line before a block changes that:
//   <!-- example: alone -->     it neither sees the other blocks nor is seen by them, and has a scene of its own
//   <!-- example: not run -->   the same, and it is only type-checked
import { readFileSync } from "node:fs";
import ts from "typescript";

const BLOCK = /^(?:<!-- example: (alone|not run) -->\n+)?```(ts|typescript|js|javascript)\n(.*?)^```/gms;
const PRINTED = /^(.*)console\.log\((.*)\); \/\/ (.*)$/;

export function readExamples(page) {
  const text = readFileSync(page, "utf8");
  return [...text.matchAll(BLOCK)].map(({ 0: whole, 1: mode, 2: language, 3: code, index }) => {
    const line = text.slice(0, index + whole.length - code.length - "```".length).split("\n").length;
    return { mode, isJs: language.startsWith("j"), code, line };
  });
}

/** The names that some code reads, and those that it declares outside any inner scope. */
function findNames(source) {
  const [used, declared] = [new Set<string>(), new Set<string>()];
  const visit = (node, isTop) => {
    if (ts.isIdentifier(node)) {
      const { parent } = node;
      const isName = parent.name === node && !ts.isShorthandPropertyAssignment(parent);
      const declares = [ts.isVariableDeclaration, ts.isBindingElement, ts.isImportSpecifier].some((is) => is(parent));
      if (!isName) used.add(node.text);
      else if ((declares && isTop) || parent.parent === source) declared.add(node.text);
    }
    const isScope = ts.isBlock(node) || ts.isFunctionLike(node) || ts.isIterationStatement(node, false);
    ts.forEachChild(node, (child) => visit(child, isTop && !isScope));
  };
  visit(source, true);
  return { used, declared };
}

/** One import for each name, so that blocks may repeat each other's. */
function splitImport(statement, resolveModule) {
  const from = JSON.stringify(resolveModule(statement.moduleSpecifier.text));
  const clause = statement.importClause;
  if (!clause) return [`import ${from};`];
  const items = clause.namedBindings?.elements?.map(
    (item) => `${clause.isTypeOnly ? "type " : ""}{ ${item.getText()} }`,
  );
  return (items ?? [clause.getText()]).map((item) => `import ${item} from ${from};`);
}

/**
 * The program's lines, each with the example and the page's line that it came from. It exports `run(createGiven, check)`.
 * A name that no block declares comes from `given` if it is in `givenNames`, or else from the module `moduleOf(name)`.
 */
export function createProgram(examples, { givenNames, moduleOf, resolveModule }) {
  const imports = new Map();
  const implied = new Map();
  const body = [];
  const inScope = new Set();
  let depth = 0;
  for (const example of examples) {
    const at = (text, offset = 0) => ({ text, example, line: example.line + offset });
    const source = ts.createSourceFile("example.ts", example.code, ts.ScriptTarget.Latest, true);
    let code = example.code.replace(/^export /gm, "       ");
    for (const statement of source.statements.filter(ts.isImportDeclaration)) {
      for (const text of splitImport(statement, resolveModule)) imports.set(text, at(text));
      code = code.replace(statement.getText(), (text) => text.replace(/.+/g, ""));
    }

    const { used, declared } = findNames(source);
    const free = [...used].filter((name) => !declared.has(name) && (example.mode || !inScope.has(name)));
    body.push(at(example.mode === "not run" ? "void async function () {" : "{"));
    if (example.mode) body.push(at("const given = createGiven();"));
    for (const name of free) {
      if (givenNames.includes(name)) body.push(at(`const ${name} = await given.${name}();`));
      else if (moduleOf(name)) implied.set(name, at(`import { ${name} } from "${resolveModule(moduleOf(name))}";`));
    }
    body.push(...code.split("\n").map((text, i) => at(text.replace(PRINTED, "$1check([$2], `$3`);"), i)));
    if (example.mode) body.push(at("};"));
    else {
      depth++;
      for (const name of [...declared, ...free]) inScope.add(name);
    }
  }
  const explicit = [...imports.keys()].join("\n");
  const head = [
    ...imports.values(),
    ...[...implied].flatMap(([name, line]) => (explicit.includes(`{ ${name} }`) ? [] : line)),
  ];
  const signature = `export async function run(createGiven: () => import("${resolveModule("given")}").Given, check: (values: unknown[], printed: string) => void) {`;
  return [
    ...head,
    { text: signature },
    { text: "const given = createGiven();" },
    ...body,
    { text: "}".repeat(depth + 1) },
  ];
}
