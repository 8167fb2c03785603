const PRODUCTS = [
  { title: 'Stoneware teapot with a bamboo handle', cents: 3400 },
  { title: 'Hand-cranked coffee grinder, walnut and steel', cents: 5900 },
  { title: 'Linen apron with two deep pockets', cents: 2800 },
];

export function search(words) {
  const pattern = new RegExp(words, 'i');
  return PRODUCTS.filter(({ title }) => pattern.test(title));
}

const anyProduct = () => PRODUCTS[Math.floor(Math.random() * PRODUCTS.length)];

export const suggest = (count) => Array.from({ length: count }, anyProduct);
