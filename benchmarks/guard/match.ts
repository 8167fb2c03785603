export const isTagList = (text: string): boolean => /^(\w+,?)+$/.test(text);
