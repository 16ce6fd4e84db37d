import type { TextEdit, WorkspaceEdit } from "vscode-languageserver-protocol";
import { pathOf } from "./connection.ts";
import type { ServerView } from "./server.ts";
import { definitionsOf, QuestionError, type Spot } from "./symbols.ts";
import { applyEdits, linesOf, placesOf, sourceTexts, type Texts } from "./texts.ts";

/** How many exports a rename follows, each of which passes the symbol on under its old name. */
const MAX_EXPORTS = 50;

/** The files that a rename changes. */
export interface Renaming {
  oldName: string;
  before: Texts;
  after: Texts;
}

function editsByFile(edit: WorkspaceEdit | null): Map<string, TextEdit[]> {
  if (!edit?.documentChanges)
    return new Map(Object.entries(edit?.changes ?? {}).map(([uri, edits]) => [pathOf(uri), edits]));
  const files = new Map<string, TextEdit[]>();
  for (const change of edit.documentChanges) {
    if ("kind" in change) throw new QuestionError("That would rename a file too, which this tool cannot do.");
    const path = pathOf(change.textDocument.uri);
    files.set(path, [...(files.get(path) ?? []), ...(change.edits as TextEdit[])]);
  }
  return files;
}

/** The server's edits, made for texts that it has been shown, so that they cannot be for an outdated file. */
async function editsFor(view: ServerView, spot: Spot, newName: string): Promise<Map<string, TextEdit[]>> {
  for (;;) {
    const edits = editsByFile(await view.ask("rename", spot.path, { position: spot.position, newName }));
    const unseen = [...edits.keys()].filter((path) => !view.documents.has(path));
    if (unseen.length === 0) return edits;
    const texts = await sourceTexts(unseen, view.workspace);
    const unreadable = unseen.find((path) => !texts.has(path));
    if (unreadable)
      throw new QuestionError(
        `Nothing was renamed: ${unreadable} is not the project's own source text, or you may not read it.`,
      );
    view.show(texts);
  }
}

/** At an import, TypeScript would rename only that file's own word for the symbol. */
async function declarationOf(view: ServerView, spot: Spot, name: string): Promise<Spot> {
  if (!view.connection.capabilities.definitionProvider) return spot;
  const [definition] = await definitionsOf(view, spot);
  if (!definition) return spot;
  view.show(await sourceTexts([definition.path], view.workspace));
  const { line, character } = definition.position;
  const text = linesOf(view.documents.get(definition.path)?.text ?? "")[line];
  return text?.startsWith(name, character) ? definition : spot;
}

/** Works out a rename, and changes no file. */
export async function renamingOf(
  view: ServerView,
  spot: Spot,
  oldName: string,
  newName: string,
): Promise<Renaming> {
  const renaming: Renaming = { oldName, before: new Map(), after: new Map() };
  const { before, after } = renaming;
  // TypeScript keeps the name that a file exports, by writing this. The files that import it are to change too.
  const keptExport = `${newName} as ${oldName}`;
  const exporters = new Set<string>();
  async function renameAt(place: Spot): Promise<void> {
    for (const [path, edits] of await editsFor(view, place, newName)) {
      const text = view.documents.get(path)?.text ?? "";
      if (!before.has(path)) before.set(path, text);
      const edited = applyEdits(text, edits);
      after.set(
        path,
        exporters.has(path) ? edited.replace(`${newName} as ${newName}`, () => newName) : edited,
      );
      if (edits.some(({ newText }) => newText === keptExport)) exporters.add(path);
    }
    view.show(after);
  }
  function nextExport(): Spot | undefined {
    for (const path of exporters)
      for (const { line, character } of placesOf(keptExport, after.get(path) ?? ""))
        return { path, position: { line, character: character + keptExport.length - oldName.length } };
    return undefined;
  }
  await renameAt(await declarationOf(view, spot, oldName));
  for (let count = 0, next = nextExport(); next && count < MAX_EXPORTS; count++, next = nextExport())
    await renameAt(next);
  return renaming;
}
