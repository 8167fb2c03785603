import type { Command } from 'commander';

export function addExplainCommand(program: Command): void {
  program
    .command('explain')
    .description('say what a rule reports, why, and how to fix it')
    .argument('[rule]', 'a rule such as redos; without it, list the rules')
    .action(async (rule?: string) => {
      const { explain } = await import('../explain.js');
      process.stdout.write(explain(rule));
    });
}
