/** What people read about a rule: `explain`, the pages under docs/rules and the help in reports all print this. */
export interface RuleGuide {
  id: string;
  /** A noun phrase of a few words. */
  title: string;
  /** Markdown paragraphs: what is reported, and where. */
  reports: string;
  /** Why that stalls a server, and how the cost is estimated. */
  harm: string;
  advice: string;
  /** Whole programs: the first has a finding, and the second is the first with the advice applied. */
  example: { slow: string; mended: string };
}
