import type { RuleGuide } from './guide.js';

export const guides: RuleGuide[] = [];
