import { Accountant } from './accounting/accountant.js';
import { settleAccounting, type AccountingOptions, type AccountingSettings } from './accounting/options.js';
import { Conditioner } from './conditioning/conditioner.js';
import { settleConditioning, type ConditioningOptions, type ConditioningSettings } from './conditioning/options.js';
import type { AccountingFigures, ConditioningFigures } from './events.js';
import { openGate } from './gates.js';

/** A defence that is switched on. */
export interface Defence<Figures> {
  figures(): Figures;
  stop(): void;
}

export function accountResources(options?: AccountingOptions): Defence<AccountingFigures> {
  return startAccounting(settleAccounting('accountResources', options));
}

export function conditionConnections(options?: ConditioningOptions): Defence<ConditioningFigures> {
  return startConditioning(settleConditioning('conditionConnections', options));
}

export function startAccounting(settings: AccountingSettings): Defence<AccountingFigures> {
  const accountant = new Accountant(settings);
  return { figures: () => accountant.figures(), stop: openGate('accounting', accountant) };
}

export function startConditioning(settings: ConditioningSettings): Defence<ConditioningFigures> {
  const conditioner = new Conditioner(settings);
  return { figures: () => conditioner.figures(), stop: openGate('conditioning', conditioner) };
}
