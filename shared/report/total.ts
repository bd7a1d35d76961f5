export type Figures = Record<string, string>;

/** A total's figures. For a rollup, `members` is the top of the subtree, parents first, each with its own usage. */
export interface Total {
  readonly reported: Figures;
  readonly actual: Figures;
  readonly members: { readonly namespace: string; readonly depth: number; readonly own: Figures }[];
  /** The subtree has more namespaces than `members` shows. */
  readonly more: boolean;
  /** For the type `total`: how many members there are. */
  readonly count?: number;
}
