export const EXIT = { done: 0, findings: 1, failed: 2 } as const;
