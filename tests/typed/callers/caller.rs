mod model;

fn answer(line: &str) -> String {
    let cells: Vec<_> = line.split(',').collect();
    let input = model::Input {
        loan_amount: model::encode(model::FEATURE_LOAN_AMOUNT, cells[0]).ok(),
        class: model::encode(model::FEATURE_CLASS, cells[1]).ok(),
        town: Some(cells[2]).filter(|&cell| cell != "-"),
    };
    let x = input.encode();
    format!("{} {}\n", model::CLASSES[model::classify(&x)], model::predict(&x)[1])
}

fn main() {
    let lines: Vec<_> = std::io::stdin().lines().map(Result::unwrap).collect();
    std::thread::scope(|scope| {
        let parts = lines.chunks(100).map(|part| scope.spawn(|| part.iter().map(|x| answer(x)).collect::<String>()));
        for thread in parts.collect::<Vec<_>>() {
            print!("{}", thread.join().unwrap());
        }
    });
    if std::panic::catch_unwind(|| model::predict(&[0.0; 4])).is_err() {
        println!("refused");
    }
}
