// As an immediate, the constant is the bytes 0F AE 28 12, which begin with an XRSTOR.
function mix(value) {
    for (let i = 0; i < 1000; i++) value = (Math.imul(value, 31) + i) ^ 0x1228ae0f;
    return value;
}

let value = 1;
for (let round = 0; round < 20000; round++) value = mix(value + round);
console.log(value);
