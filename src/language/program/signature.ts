// Signatures and types are shown as their author wrote them. Nothing is inferred.

import ts from "typescript";
import { docCommentsBefore } from "./doc-comment.ts";
import { declaredSymbol, isOwn, pathOf } from "./folder.ts";
import { isOutside } from "./paths.ts";

const MAX_TYPES = 40;
const MAX_VALUE_CHARS = 4000;

/** `(parameters): result`: on one line, or with the comments inside it and the lines that they need. */
export function signatureText(declaration: ts.SignatureDeclaration, comments: boolean): string {
  const print = (node: ts.Node): string => printed(node, comments);
  const generics = declaration.typeParameters?.map(print).join(", ");
  const parameters = declaration.parameters
    .filter(({ name }) => name.getText() !== "this")
    .map((parameter) => {
      const type = parameter.type ?? ts.getJSDocType(parameter);
      const isOptional =
        parameter.questionToken ||
        (type && ts.isJSDocOptionalType(type)) ||
        ts.getJSDocParameterTags(parameter).some((tag) => tag.isBracketed);
      const docs = comments ? docCommentsBefore(parameter) : [];
      return [
        ...docs.map(({ text }) => `/** ${text} */ `),
        parameter.dotDotDotToken ? "..." : "",
        print(parameter.name),
        isOptional && !parameter.initializer ? "?" : "",
        type ? `: ${print(type)}` : "",
        parameter.initializer ? ` = ${print(parameter.initializer)}` : "",
      ].join("");
    });
  const result = declaration.type ?? ts.getJSDocReturnType(declaration);
  const isAsync = ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Async;
  const promised = "asteriskToken" in declaration && declaration.asteriskToken ? "AsyncGenerator" : "Promise";
  const unwritten = isAsync ? `: ${promised}<unknown>` : "";
  return `${generics ? `<${generics}>` : ""}(${parameters.join(", ")})${result ? `: ${print(result)}` : unwritten}`;
}

function printed(node: ts.Node, comments: boolean): string {
  if (ts.isJSDocTypeExpression(node)) return printed(node.type, comments);
  if (ts.isJSDocTypeLiteral(node)) return jsDocObject(node);
  if (ts.isJSDocOptionalType(node)) return printed(node.type, comments);
  if (ts.isJSDocVariadicType(node)) return `Array<${printed(node.type, comments)}>`;
  if (ts.isJSDocNullableType(node)) return `${printed(node.type, comments)} | null`;
  if (ts.isJSDocAllType(node)) return "any";
  if (node.flags & ts.NodeFlags.JSDoc) return node.getText().replace(/\s*\n\s*(\*\s*)?/g, " ");
  const print = (removeComments: boolean): string =>
    ts
      .createPrinter({ removeComments, newLine: ts.NewLineKind.LineFeed })
      .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());
  const bare = print(true);
  if (comments && print(false) !== bare) return print(false).replaceAll("    ", "  ").trim();
  return bare
    .replace(/;\n\s*\}/g, " }")
    .replace(/\s*\n\s*/g, " ")
    .replace(/, \}/g, " }");
}

/** The object type that `@property` or `@param options.name` tags spell out. */
function jsDocObject({ jsDocPropertyTags = [], isArrayType }: ts.JSDocTypeLiteral): string {
  const members = jsDocPropertyTags.map(({ name, isBracketed, typeExpression }) => {
    const key = ts.isIdentifier(name) ? name.text : name.right.text;
    return `${key}${isBracketed ? "?" : ""}: ${typeExpression ? printed(typeExpression, false) : "unknown"}`;
  });
  return `{ ${members.join("; ")} }${isArrayType ? "[]" : ""}`;
}

/** The declarations of the program's own types that the signatures mention, and of those that these mention. */
export function mentionedTypes(checker: ts.TypeChecker, signatures: ts.SignatureDeclaration[]): string[] {
  const found = new Set<ts.Declaration>();
  const visit = (node: ts.Node | undefined, isValue: boolean = false): void => {
    if (!node) return;
    const name = referencedName(node) ?? (isValue && ts.isIdentifier(node) ? node : undefined);
    const symbol = name && checker.getSymbolAtLocation(name);
    for (const declaration of (symbol && declaredSymbol(checker, symbol).declarations) ?? []) {
      if (isOwn(declaration) && declaresType(declaration) && found.size < MAX_TYPES) found.add(declaration);
    }
    ts.forEachChild(node, (child) => visit(child, isValue));
  };
  for (const signature of signatures) {
    for (const generic of signature.typeParameters ?? []) visit(generic);
    for (const parameter of signature.parameters) visit(parameter.type ?? ts.getJSDocType(parameter));
    visit(signature.type ?? ts.getJSDocReturnType(signature));
  }
  // A Set's iterator also reaches what is added meanwhile.
  for (const declaration of found) visit(declaration, ts.isVariableDeclaration(declaration));
  return [...found].map(declarationText);
}

function referencedName(node: ts.Node): ts.Node | undefined {
  if (ts.isTypeReferenceNode(node)) return node.typeName;
  if (ts.isExpressionWithTypeArguments(node)) return node.expression;
  if (ts.isImportTypeNode(node)) return node.qualifier;
  return ts.isTypeQueryNode(node) ? node.exprName : undefined;
}

function declaresType(node: ts.Declaration): boolean {
  // `typeof LEVELS[number]` says nothing without the list, nor `z.infer<typeof Input>` without the schema.
  if (ts.isVariableDeclaration(node)) {
    const { initializer: value, parent } = node;
    if (!value || ts.isFunctionLike(value) || !ts.isSourceFile(parent.parent.parent)) return false;
    return value.getWidth() <= MAX_VALUE_CHARS;
  }
  return (
    ts.isInterfaceDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) ||
    ts.isEnumDeclaration(node) ||
    ts.isJSDocTypedefTag(node) ||
    ts.isJSDocCallbackTag(node)
  );
}

function declarationText(node: ts.Declaration): string {
  if (ts.isVariableDeclaration(node)) return `const ${node.getText()};`;
  if (ts.isJSDocTypedefTag(node)) {
    const type = node.typeExpression ? printed(node.typeExpression, false) : "unknown";
    return `type ${node.name?.text} = ${type};`;
  }
  if (ts.isJSDocCallbackTag(node)) {
    const { parameters, type: result } = node.typeExpression;
    const typed = ({ typeExpression }: { typeExpression?: ts.Node } = {}): string =>
      typeExpression ? printed(typeExpression, false) : "unknown";
    const list = parameters.map((parameter) => `${parameter.name.getText()}: ${typed(parameter)}`);
    return `type ${node.name?.text} = (${list.join(", ")}) => ${typed(result)};`;
  }
  // The first comment of a file is the program's docstring, but lib/ holds no program.
  const doc = node.pos === 0 && !isOutside(pathOf(node)) ? undefined : docCommentsBefore(node).at(-1);
  const text = node.getText().replace(/^(export\s+)?(declare\s+)?/, "");
  return doc ? `/** ${doc.text.replaceAll("\n", "\n * ")} */\n${text}` : text;
}
