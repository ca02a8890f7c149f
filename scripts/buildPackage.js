// Writes dist/: one ES module and one declaration file for each source file, the worker, and the script-tag build.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import ts from "typescript";
import { buildScriptTag } from "./scriptTag.js";
import { withShortNames } from "./shortNames.js";
import { bundleScript, loadStringModule, STRING_MODULE } from "./stringModules.js";

const { options, fileNames } = ts.getParsedCommandLineOfConfigFile("tsconfig.json", {}, ts.sys);
const program = withShortNames(ts.createProgram(fileNames, options));
const checker = program.getTypeChecker();
const stringModules = new Set(ts.sys.readDirectory(options.rootDir, [".wgsl"]));

const builtName = (request) => `${request.replace(/\.ts\?bundle$/, ".bundle")}.js`;

function isStringModuleSpecifier(node) {
  if (!ts.isStringLiteral(node) || !STRING_MODULE.test(node.text) || !node.parent) return false;
  return node.parent.moduleSpecifier === node || node.parent.expression?.kind === ts.SyntaxKind.ImportKeyword;
}

/** The member's number, where `node` reads one such as `HitWord.T`. */
function enumValue(node) {
  const member = ts.isPropertyAccessExpression(node) && checker.getSymbolAtLocation(node)?.valueDeclaration;
  return member && ts.isEnumMember(member) ? checker.getConstantValue(member) : undefined;
}

/** As a plain object, which a bundler drops once every use is inlined. It would keep TypeScript's own form. */
function enumObject({ modifiers, name, members }) {
  const { factory } = ts;
  const entry = (key, value) => factory.createPropertyAssignment(factory.createStringLiteral(`${key}`), value);
  const entries = members.flatMap((member) => {
    const value = checker.getConstantValue(member);
    if (value === undefined)
      throw new Error(`${name.text}.${member.name.text} must be made of literals and enum members`);
    const number = factory.createIdentifier(`${value}`);
    return [entry(member.name.text, number), entry(value, factory.createStringLiteral(member.name.text))];
  });
  const object = factory.createVariableDeclaration(
    name.text,
    undefined,
    undefined,
    factory.createObjectLiteralExpression(entries),
  );
  return factory.createVariableStatement(
    modifiers,
    factory.createVariableDeclarationList([object], ts.NodeFlags.Const),
  );
}

/** Points imports at the string modules, and inlines enums: traversal loops read them as offsets. */
const rewrite = (context) => (file) => {
  const visit = (node) => {
    if (isStringModuleSpecifier(node)) {
      stringModules.add(resolve(dirname(file.fileName), node.text));
      return ts.factory.createStringLiteral(builtName(node.text));
    }
    if (ts.isEnumDeclaration(node)) return enumObject(node);
    const value = enumValue(node);
    if (typeof value !== "number" || value < 0) return ts.visitEachChild(node, visit, context);
    const literal = ts.factory.createNumericLiteral(value);
    return ts.addSyntheticTrailingComment(literal, ts.SyntaxKind.MultiLineCommentTrivia, ` ${node.getText()} `);
  };
  return ts.visitNode(file, visit);
};

await rm(options.outDir, { recursive: true, force: true });
const { diagnostics } = program.emit(undefined, undefined, undefined, false, { before: [rewrite] });
const problems = [...program.getSyntacticDiagnostics(), ...diagnostics];
if (problems.length > 0) throw new Error(ts.formatDiagnostics(problems, ts.createCompilerHost(options)));

for (const request of stringModules) {
  const path = join(options.outDir, builtName(relative(options.rootDir, request)));
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, (await loadStringModule(request, ".js")).code);
}
await writeFile(join(options.outDir, "worker.js"), (await bundleScript("src/device/cpu/workers/worker.ts")).text);
await buildScriptTag(options.outDir);
