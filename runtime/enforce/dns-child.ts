// The disposable process behind dns.ts.
import dns from 'node:dns';

export interface Question {
  id: number;
  method: 'lookup' | 'lookupService';
  promised: boolean;
  args: unknown[];
  order: ReturnType<typeof dns.getDefaultResultOrder>;
}

export interface Answer {
  id: number;
  error?: { message: string };
  results?: unknown[];
}

process.on('message', ({ id, method, promised, args, order }: Question) => {
  const reply = (error: Error | null, ...results: unknown[]): void => {
    process.send?.((error ? { id, error: { ...error, message: error.message } } : { id, results }) satisfies Answer);
  };
  dns.setDefaultResultOrder(order);
  if (!promised) Reflect.apply(dns[method], dns, [...args, reply]);
  else Reflect.apply(dns.promises[method], dns.promises, args).then((result: unknown) => reply(null, result), reply);
});

// process.exit would wait for a stuck lookup.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.send?.('ready');
