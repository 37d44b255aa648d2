// Its count depends on the map's random keys.
use std::collections::HashMap;

fn main() {
    let map: HashMap<u64, u64> = (0..20000).map(|i| (i * 7919, i)).collect();
    println!("{}", map.keys().next().unwrap());
}
