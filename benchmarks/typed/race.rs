use std::hint::black_box;
use std::time::Instant;

mod model;
mod peer;

fn resident_bytes() -> usize {
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
    4096 * pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap()
}

fn main() {
    let (before, start) = (resident_bytes(), Instant::now());
    black_box(model::predict(black_box(&[0.0; model::N_FEATURES])));
    println!("{}\n{}", start.elapsed().as_nanos(), resident_bytes() - before);

    let bytes = std::fs::read("rows").unwrap();
    let cells: Vec<_> = bytes.chunks(8).map(|x| f64::from_le_bytes(x.try_into().unwrap())).collect();
    let rows: Vec<_> = cells.chunks(model::N_FEATURES).collect();
    let seconds: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut best = vec![vec![u128::MAX; rows.len() / 100]; 2];
    let start = Instant::now();
    while start.elapsed().as_secs() < seconds {
        for (who, times) in best.iter_mut().enumerate() {
            for (took, part) in times.iter_mut().zip(rows.chunks(100)) {
                let begun = Instant::now();
                for row in part {
                    black_box(if who == 0 { model::predict(row)[0] } else { peer::score(row) });
                }
                *took = begun.elapsed().as_nanos().min(*took);
            }
        }
    }
    for times in best {
        println!("{}", times.iter().sum::<u128>());
    }
    for row in rows {
        println!("{}", model::predict(row)[0]);
    }
}
