/** Mongoose and Sequelize. A model keeps its definition in fields of ours, which schemas/orms.ts reads. */
import type { Conformance, Row } from './row.js';

export const ATTRIBUTES = '$attributes';
export const HOOKS = '$hooks';

/** What a record gets from its model: the definition, and the program's own methods. */
const from = (model: string, methods: string): string[] => [
  `${model}.${ATTRIBUTES} -> result.${ATTRIBUTES}`,
  `${model}.${HOOKS} -> result.${HOOKS}`,
  `${model}.${methods} -> result...`,
];

const writes = (data: string, schema = 'this'): Conformance => ({ data, schema });

const asModel = (schema: string): string[] => [...from(schema, 'statics'), `${schema}.methods -> result.prototype`];

const MONGOOSE: Row[] = [
  { api: 'mongoose:Schema', returns: 'mongoose#Definition:', flows: [`0 -> result.${ATTRIBUTES}`] },
  { api: 'mongoose#Definition:{methods,statics}' },
  { api: 'mongoose#Definition:method', flows: ['1 -> this.methods[0]'] },
  { api: 'mongoose#Definition:static', flows: ['1 -> this.statics[0]'] },
  { api: 'mongoose#Definition:{pre,post}', event: /^(?:save|validate)$/, flows: [`last -> this.${HOOKS}`] },
  { api: 'mongoose#Definition:{virtual,path}', returns: 'mongoose#Path:', flows: [`result -> this.${ATTRIBUTES}[0]`] },
  { api: 'mongoose#Path:set', flows: ['0 -> this.$set', 'this -> result'] },
  { api: 'mongoose#Path:validate', flows: ['0 -> this.$validate', 'this -> result'] },
  { api: 'mongoose#Path:get', flows: ['this -> result'] },
  { api: 'mongoose:{createConnection,connect}', returns: 'mongoose:' },
  {
    api: 'mongoose:model',
    returns: 'mongoose#Model:',
    flows: [...asModel('1'), '1 -> this[0]', ...asModel('this[0]')],
  },
  { api: 'mongoose#Model:', returns: 'orm#Record:', flows: ['0 -> result...', ...from('callee', 'prototype')] },
  { api: 'mongoose#Model:{create,insertMany}', conforms: writes('0') },
];

const HOOK = '{before,after}{Validate,Create,Update,Save}';

const SEQUELIZE: Row[] = [
  { api: '{sequelize:Sequelize,@sequelize/core:}', is: 'sequelize:' },
  {
    api: 'sequelize:().define',
    returns: 'sequelize:Model',
    flows: [
      `1 -> result.${ATTRIBUTES}`,
      `2.hooks[] -> result.${HOOKS}`,
      '0 -> result.name',
      'result -> this.models[0]',
    ],
  },
  { api: 'sequelize:().model', flows: ['this.models[0] -> result'] },
  { api: 'sequelize:Model.prototype', is: 'orm#Record:' },
  { api: 'sequelize:Model.init', flows: [`0 -> this.${ATTRIBUTES}`, `1.hooks[] -> this.${HOOKS}`, 'this -> result'] },
  { api: `sequelize:Model.${HOOK}`, flows: [`last -> this.${HOOKS}`] },
  { api: 'sequelize:Model.addHook', event: /Validate|Create|Update|Save/, flows: [`last -> this.${HOOKS}`] },
  { api: 'sequelize:Model.{create,build,update,upsert}', conforms: writes('0') },
];

const FINDERS = '{create,build,findOne,findById,findByPk,findOneAndUpdate,findByIdAndUpdate}';

const RECORDS: Row[] = [
  {
    api: `{mongoose#Model:,sequelize:Model.}${FINDERS}`,
    returns: 'orm#Record:',
    flows: [...from('this', 'prototype'), 'result -> last(1)'],
    stored: ['result', 'last(1)'],
    timing: 'later',
  },
  { api: 'sequelize:Model.build', flows: ['0 -> result...'] },
  {
    api: 'orm#Record:{select,populate,sort,session,exec,orFail}',
    flows: ['this -> result', 'this -> last(1)'],
    timing: 'later',
  },
  { api: 'orm#Record:set', flows: ['0 -> this...', '1 -> this[0]', 'this -> result'] },
  {
    api: 'orm#Record:{save,validate}',
    conforms: writes('this'),
    flows: ['last()'],
    stored: ['result'],
    timing: 'later',
  },
  { api: 'orm#Record:update', conforms: writes('0'), stored: ['result'] },
];

export const ORMS: Row[] = [...MONGOOSE, ...SEQUELIZE, ...RECORDS];
