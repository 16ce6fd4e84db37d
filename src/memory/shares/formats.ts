export const RENDERINGS = ["md", "html", "svg"] as const;
export type Rendering = (typeof RENDERINGS)[number];

export const SHARE_FORMATS = [...RENDERINGS, "all"] as const;
export type ShareFormat = (typeof SHARE_FORMATS)[number];
