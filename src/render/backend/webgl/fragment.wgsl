// What every shader has on WebGL2.

var<extern> gl_FragCoord: vec4f;

fn workgroupBarrier() {}
