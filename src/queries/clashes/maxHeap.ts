/** A binary heap that gives the item with the greatest bound first. */
export class MaxHeap<T extends { readonly bound: number }> {
  private readonly items: T[] = [];

  push(item: T): void {
    const { items } = this;
    let at = items.length;
    for (; at > 0 && items[(at - 1) >> 1].bound <= item.bound; at = (at - 1) >> 1) items[at] = items[(at - 1) >> 1];
    items[at] = item;
  }

  pop(): T | undefined {
    const { items } = this;
    const first = items[0];
    const last = items.pop();
    if (!last || items.length === 0) return last;
    let at = 0;
    for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
      if (child + 1 < items.length && items[child + 1].bound > items[child].bound) child++;
      if (items[child].bound <= last.bound) break;
      items[at] = items[child];
    }
    items[at] = last;
    return first;
  }
}
