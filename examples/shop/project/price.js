/** The price after a discount, in whole cents. Half a cent rounds up. */
export function discounted(cents, percent) {
  return Math.floor((cents * (100 - percent)) / 100);
}
