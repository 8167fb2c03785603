/** The published types of @npmcli/config leave out this documented module. */
declare module '@npmcli/config/lib/definitions/index.js' {
  import type Config from '@npmcli/config';

  const settings: Pick<Config.Options, 'definitions' | 'flatten' | 'shorthands'>;
  export default settings;
}
