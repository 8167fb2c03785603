/** Sequelize keeps each class that is initialised under its name, and servers take their models from there. */
import { fieldAt, literalOf } from '../evaluate/constants.js';
import { get, set } from '../evaluate/fields.js';
import { isClass } from '../evaluate/injector.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Hook } from '../evaluate/machine.js';
import type { Framework } from './framework.js';

const init: Hook = (m, { receiver, args: [, options] }) => {
  const connection = fieldAt(options, 'sequelize');
  if (connection && isClass(receiver)) {
    const name = literalOf(fieldAt(options, 'modelName')) ?? receiver.code?.ir.name ?? '';
    set(m, get(m, connection, 'models'), name, receiver);
    for (const holder of [receiver, get(m, receiver, 'prototype')]) set(m, holder, 'sequelize', connection);
  }
  return DECLINED;
};

export const sequelize: Framework = () => ({ hooks: { 'sequelize:Model.init': init } });
