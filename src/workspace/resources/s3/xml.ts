import { parseXml, XmlElement } from "@rgrove/parse-xml";

/** The document's root, if the text is XML and the root has this name. */
export function rootNamed(name: string, text: string): XmlElement | undefined {
  try {
    const { root } = parseXml(text);
    return root?.name === name ? root : undefined;
  } catch {
    return undefined;
  }
}

export function childrenNamed(name: string, parent: XmlElement | undefined): XmlElement[] {
  return (
    parent?.children.filter((child) => child instanceof XmlElement).filter((child) => child.name === name) ??
    []
  );
}

export function textOf(name: string, parent: XmlElement | undefined): string | undefined {
  return childrenNamed(name, parent)[0]?.text;
}
