/** Union-find. The root of a set is its lowest member. */
export class DisjointSets {
  private readonly parents: Int32Array;

  constructor(count: number) {
    this.parents = new Int32Array(count).fill(-1);
  }

  find(member: number): number {
    const { parents } = this;
    for (let parent = parents[member]; parent >= 0; parent = parents[member]) {
      if (parents[parent] >= 0) parents[member] = parents[parent];
      member = parent;
    }
    return member;
  }

  join(a: number, b: number): void {
    const first = this.find(a), second = this.find(b); // prettier-ignore
    if (first !== second) this.parents[Math.max(first, second)] = Math.min(first, second);
  }
}
