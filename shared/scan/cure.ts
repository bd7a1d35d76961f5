/** How a rule would cure one problem. Problems with equal cures share a rule, which is pinned to their objects. */
export interface Cure {
  /** What the rule's name is made from. */
  readonly name: string;
  /** What it does to the objects, which follow these words: "Remove the finalizer example.com/cleanup from". */
  readonly action: string;
  /** As it is written in a config, but for its name, its mode, and what pins and approves it. */
  readonly rule: Readonly<Record<string, unknown>>;
}
