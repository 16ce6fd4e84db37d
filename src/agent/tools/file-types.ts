// Grep's `type`. The table is Belay's own, so that a type means the same files where ripgrep cannot run.

import { didYouMean } from "../../core/text.ts";

/** The names of a type, and its files. `.x` is short for `*.x`. */
const TYPES: [names: string, files: string][] = [
  ["asm", ".S .asm .s"],
  ["c", ".c .h .H .c.in .h.in"],
  ["clojure", ".clj .cljc .cljs .cljx"],
  ["cmake", ".cmake CMakeLists.txt"],
  ["cpp c++", ".C .H .cc .cpp .cxx .h .hh .hpp .hxx .inl .cpp.in .h.in .hpp.in"],
  ["cs csharp c#", ".cs"],
  ["css", ".css .scss"],
  ["csv", ".csv"],
  ["cuda", ".cu .cuh"],
  ["dart", ".dart"],
  ["docker dockerfile", "*Dockerfile*"],
  ["elixir", ".eex .ex .exs .heex .leex .livemd"],
  ["elm", ".elm"],
  ["erlang", ".erl .hrl"],
  ["fortran", ".F .F77 .F90 .F95 .f .f77 .f90 .f95"],
  ["fsharp", ".fs .fsi .fsx"],
  ["go golang", ".go"],
  ["gradle", ".gradle .gradle.kts gradle-wrapper.* gradle.properties gradlew gradlew.bat"],
  ["graphql", ".graphql .graphqls"],
  ["groovy", ".gradle .groovy"],
  ["h", ".h .hh .hpp"],
  ["haskell", ".hs .hsc .lhs"],
  ["html", ".ejs .htm .html"],
  ["java", ".java .jsp .jspx .properties"],
  ["js javascript", ".cjs .js .jsx .mjs .vue"],
  ["json", ".json .sarif composer.lock"],
  ["jsonl", ".jsonl"],
  ["julia", ".jl"],
  ["jupyter", ".ipynb"],
  ["kotlin", ".kt .kts"],
  ["less", ".less"],
  ["log", ".log"],
  ["lua", ".lua"],
  ["make makefile", ".mak .mk GNUmakefile [Mm]akefile [Mm]akefile.*"],
  ["md markdown", ".markdown .md .mdown .mdx .mkd"],
  ["nix", ".nix"],
  ["objc", ".h .m"],
  ["ocaml", ".ml .mli .mll .mly"],
  ["perl", ".PL .perl .pl .pm .t"],
  ["php", ".php .phtml"],
  ["protobuf", ".proto"],
  ["ps powershell", ".ps1 .ps1xml .psd1 .psm1"],
  ["py python", ".py .pyi"],
  ["r", ".R .Rmd .Rnw .r .rmd .rnw"],
  ["rst", ".rst"],
  ["ruby", ".gemspec .rake .rb .rbw Gemfile Rakefile config.ru"],
  ["rust", ".rs"],
  ["sass", ".sass .scss"],
  ["scala", ".sbt .scala"],
  ["sh shell", ".bash .bash_profile .bashrc .csh .ksh .profile .sh .zprofile .zsh .zshenv .zshrc"],
  ["solidity", ".sol"],
  ["sql", ".psql .sql"],
  ["svelte", ".svelte .svelte.ts"],
  ["svg", ".svg"],
  ["swift", ".swift"],
  ["tex", ".bib .cls .dtx .ins .ltx .sty .tex"],
  ["tf terraform", ".terraform.lock.hcl .tf .tf.json .tfvars .tfvars.json"],
  ["toml", ".toml Cargo.lock"],
  ["ts typescript", ".cts .mts .ts .tsx"],
  ["txt", ".txt"],
  ["vue", ".vue"],
  ["xml", ".dtd .xhtml .xml .xsd .xsl .xslt"],
  ["yaml yml", ".yaml .yml"],
  ["zig", ".zig"],
];

/** Globs for the names of a type's files. An extension of any type, such as `tsx`, stands for itself. */
export function namesOfType(given: string): string[] {
  const type = given
    .trim()
    .toLowerCase()
    .replace(/^\*?\./, "");
  const rows = TYPES.map(([names, files]) => ({ names: names.split(" "), files: files.split(" ") }));
  const row = rows.find(({ names }) => names.includes(type));
  if (row) return row.files.map((file) => file.replace(/^\./, "*."));
  if (rows.some(({ files }) => files.includes(`.${type}`))) return [`*.${type}`];
  const known = rows.flatMap(({ names }) => names);
  throw new Error(`Grep knows no type '${given}'.${didYouMean(type, known)} For any other files, give glob.`);
}
